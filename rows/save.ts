import type { SaveAnswer, Write } from "../task/page-step.js";

/** What became of a save, as far as its own answer tells. Only a look-up shows whether it took effect. */
export interface Save {
  fate: /** The page sent nothing that we saw. */
    | "unsent"
    /** No answer came, or the answer was a server error. The save may still take effect. */
    | "unanswered"
    | "answered"
    /** The app rejected the save, and would reject it again. */
    | "refused"
    /** The app rejected the save for now, because the login had expired or there were too many requests. */
    | "turned_away";
  /** The error that the page showed. */
  error?: string | undefined;
  /** The request contained the row's key, so it did more than redraw a form. */
  hasKey: boolean;
}

/** Stands for a save that may have been sent from a desktop that has since died. */
export const LOST_SAVE: Save = { fate: "unanswered", hasKey: true };

/** The statuses that mean "try again": a timeout, too many requests, or an expired session. */
const TRANSIENT_STATUSES = [401, 408, 419, 429, 440];

export function judgeSave({ writes, outside, lacksKey, showsSignIn, error }: SaveAnswer): Save {
  const keyed = writes.filter(({ hasKey }) => hasKey);
  const own = keyed.length > 0 ? keyed : writes;
  const isTurnedAway = ({ status = 0, isShown }: Write) =>
    TRANSIENT_STATUSES.includes(status) || (isShown && showsSignIn && status < 500);
  const isRefused = (write: Write) => isTurnedAway(write) || String(write.status).startsWith("4");
  const judged = (fate: Save["fate"], said = error): Save => ({
    fate,
    error: said,
    hasKey: keyed.length > 0 || (outside && !lacksKey),
  });

  if (outside || writes.some(({ status = 500 }) => status >= 500)) return judged("unanswered");
  if (own.length === 0) return judged(error ? "refused" : "unsent");
  if (!own.every(isRefused)) return judged("answered");
  return judged(
    own.some(isTurnedAway) ? "turned_away" : "refused",
    error ?? `The app answered ${own[0]?.status}.`,
  );
}

export function wasRefused({ fate }: Save): boolean {
  return fate === "refused" || fate === "turned_away";
}

/** The model may have saved more than once. An error after several writes does not show that all of them failed. */
export function judgeModelSave(answer: SaveAnswer): Save | undefined {
  const { writes, outside } = answer;
  if (writes.length === 0 && !outside) return undefined;
  const save = judgeSave(answer);
  return save.fate === "answered" && writes.length > 1 ? { ...save, error: undefined } : save;
}

/**
 * Merges two saves by the model into one. A later save that the app refused does not undo an earlier one that it took.
 */
export function combineSaves(earlier: Save | undefined, later: Save): Save {
  if (!earlier || wasRefused(earlier) || (later.hasKey && !earlier.hasKey)) return later;
  return wasRefused(later) ? earlier : { fate: "answered", hasKey: earlier.hasKey };
}

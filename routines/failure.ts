import type { Obstacle, StepReport } from "../task/page-step.js";

/** Why a run of steps stopped early. */
export interface StepFailure {
  cause: /** The app does not take one of the row's values. */
    | "bad_value"
    /** The page shows another value than was meant. */
    | "mismatch"
    /** The page is not as the routine expects. */
    | "broken"
    /** The login has expired, or the routine cannot sign in. */
    | "signed_out"
    /** The routine signed in, and the app asked again. */
    | "sign_in_refused"
    /** The app is slow, overloaded or unreachable. */
    | "unavailable"
    /** The steps filled a form in a way that the model has not reviewed yet. */
    | "unsupervised"
    /** A person refused to approve the routine. */
    | "disapproved"
    /** A person denied a step. */
    | "denied"
    /** A part of Deskhand died, or a person stepped in. */
    | "interrupted";
  detail: string;
}

export const CAUSES: Record<Obstacle["cause"], StepFailure["cause"]> = {
  missing: "broken",
  ambiguous: "broken",
  unusable: "broken",
  error: "broken",
  no_option: "bad_value",
  // A dialog may have stolen the keyboard focus, so this maps to a cause that is retried once.
  no_offer: "mismatch",
  bad_value: "bad_value",
  timeout: "unavailable",
  disconnected: "unavailable",
  refused: "sign_in_refused",
};

export class StepsStopped extends Error {
  constructor(readonly failure: StepFailure) {
    super(failure.detail);
  }
}

/**
 * Builds the error for a failed step. If a request has failed, that becomes the cause, since it explains anything else
 * that is wrong with the page and a retry may fix it.
 */
export function stepsStoppedError(
  failure: StepFailure,
  { trouble, fenced, showsSignIn }: StepReport,
): StepsStopped {
  const fenceNote = fenced
    ? ` ${fenced} was kept back, which may be the cause: it passes once a row has been entered.`
    : "";
  const cause = trouble?.cause ?? (showsSignIn && failure.cause === "broken" ? "signed_out" : failure.cause);
  return new StepsStopped({
    cause,
    detail: `${failure.detail}${trouble ? ` ${trouble.detail}` : ""}${fenceNote}`,
  });
}

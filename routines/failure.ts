import type { Obstacle, StepReport } from "../task/page-step.js";

/** Why steps did not come to their end. */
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
    /** The app is slow, overloaded or away. */
    | "unavailable"
    /** The steps have filled a form in a way that the model has yet to see. */
    | "unsupervised"
    /** A person would not approve the routine. */
    | "disapproved"
    /** A person would not have a step done. */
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
  // A dialog may have taken the keyboard away, so this gets a second try.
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

/** A request that went wrong explains whatever else is amiss on the page, and a second try may mend it. */
export function stopFor(failure: StepFailure, { trouble, fenced, showsSignIn }: StepReport): StepsStopped {
  const keptBack = fenced
    ? ` ${fenced} was kept back, which may be the cause: it passes once a row has been entered.`
    : "";
  const cause = trouble?.cause ?? (showsSignIn && failure.cause === "broken" ? "signed_out" : failure.cause);
  return new StepsStopped({
    cause,
    detail: `${failure.detail}${trouble ? ` ${trouble.detail}` : ""}${keptBack}`,
  });
}

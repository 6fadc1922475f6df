/** Signs in to an app that has asked for it after an `open`, by running the routine's `signIn` steps. */
import type { PageStep, StepReport } from "../task/page-step.js";
import type { SignIn, Step, Target } from "../task/routine.js";
import { StepsStopped } from "./failure.js";

/** What a sign-in needs from the interpreter. */
interface SignInPage {
  /** The URL that was opened. */
  url: string;
  /** The `when` targets of the sign-ins, filled in. */
  prompts: Target[];
  target(target: Target): Target;
  perform(step: PageStep): Promise<StepReport>;
  run(steps: Step[]): Promise<void>;
  /** Opens the URL again. */
  reopen(): Promise<StepReport>;
}

/** The index of the first sign-in whose prompt an `open` has seen, or -1 if it has seen none. */
export function firstPrompt({ shown = [] }: StepReport): number {
  return shown.findIndex(({ length }) => length > 0);
}

/** Runs the sign-in at `first`, and each later one whose prompt then shows. Throws if the app still asks afterwards. */
export async function signIn(page: SignInPage, signIns: SignIn[], first: number): Promise<void> {
  for (const [index, { when, steps }] of signIns.entries()) {
    const isAsked = async () =>
      (await page.perform({ do: "read", targets: [page.target(when)] })).shown?.[0]?.[0];
    if (index === first || (index > first && (await isAsked())))
      await page.run(steps).catch(rethrowAsSignedOut);
  }
  const { shown = [] } = await page.perform({ do: "read", targets: page.prompts });
  // A sign-in need not lead back to the page that was asked for.
  const reopened = await page.reopen();
  if (firstPrompt(reopened) < 0) return;

  const advice =
    shown.flat().length > 0
      ? "Check the user and the secrets."
      : `It may not remember a login at ${page.url}. Begin with an "open" of the address that it shows once you are signed in.`;
  throw new StepsStopped({
    cause: reopened.trouble?.cause === "unavailable" ? "unavailable" : "sign_in_refused",
    detail: `The app asked for a sign-in again after the routine's. ${advice}`,
  });
}

/** If the sign-in steps do not fit the page, the row is signed out. The part's own steps are not at fault. */
function rethrowAsSignedOut(error: unknown): never {
  const doesNotFit =
    error instanceof StepsStopped && ["broken", "mismatch", "bad_value"].includes(error.failure.cause);
  throw doesNotFit ? new StepsStopped({ ...error.failure, cause: "signed_out" }) : error;
}

import { SandboxLost } from "../../sandbox/sandbox.js";
import { type Dependencies, lease, type SandboxContext, sandboxActivity } from "../context.js";
import { GuardedDriver, type StepsNeed, type StepsParams, Suspended } from "../steps.js";

/** The result of an activity that runs steps. If the desktop was lost, `value` is what is known without it. */
export type StepsResult<T> = { kind: "done"; value: T; lost?: string } | StepsNeed;

interface Work<Input, T> {
  title(context: SandboxContext, input: Input): string;
  run(context: SandboxContext, driver: GuardedDriver, input: Input): Promise<T>;
  ifLost(context: SandboxContext, input: Input & StepsParams, why: string): Promise<T>;
  /** Describes the outcome for the timeline. */
  describe(value: T): string | undefined;
}

/** Makes an activity of work that runs steps. However that ends, the steps so far join the log. */
export function withSteps<Input, T>(dependencies: Dependencies, work: Work<Input, T>) {
  return sandboxActivity(
    dependencies,
    async (context, input: Input & StepsParams): Promise<StepsResult<T>> => {
      const driver = new GuardedDriver(context, input, "routine");
      let result: StepsResult<T>;
      try {
        await context.sandbox.renew(lease(dependencies.hostLostMs));
        await driver.release();
        result = { kind: "done", value: await work.run(context, driver, input) };
      } catch (error) {
        if (error instanceof Suspended) result = error.need;
        else if (!(error instanceof SandboxLost)) throw error;
        else
          result = {
            kind: "done",
            value: await work.ifLost(context, input, error.message),
            lost: error.message,
          };
      }
      await driver.log(
        work.title(context, input),
        result.kind === "done" ? work.describe(result.value) : undefined,
      );
      return result;
    },
  );
}

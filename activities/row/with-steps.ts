import { SandboxLost } from "../../sandbox/sandbox.js";
import { atDesk, type Dependencies, type Desk, lease } from "../step.js";
import { GuardedDriver, type StepsNeed, type StepsOrder, Suspended } from "../steps.js";

/** What an activity that runs steps comes to. Where the desktop was lost, `value` is what is known without it. */
export type StepsResult<T> = { kind: "done"; value: T; lost?: string } | StepsNeed;

interface Work<Input, T> {
  title(desk: Desk, input: Input): string;
  run(desk: Desk, driver: GuardedDriver, input: Input): Promise<T>;
  ifLost(desk: Desk, input: Input & StepsOrder, why: string): Promise<T>;
  /** What came of it, for the timeline. */
  describe(value: T): string | undefined;
}

/** Makes an activity of work that runs steps. However that ends, the steps so far join the log. */
export function withSteps<Input, T>(dependencies: Dependencies, work: Work<Input, T>) {
  return atDesk(dependencies, async (desk, input: Input & StepsOrder): Promise<StepsResult<T>> => {
    const driver = new GuardedDriver(desk, input, "routine");
    let result: StepsResult<T>;
    try {
      await desk.sandbox.renew(lease(dependencies.hostLostMs));
      await driver.release();
      result = { kind: "done", value: await work.run(desk, driver, input) };
    } catch (error) {
      if (error instanceof Suspended) result = error.need;
      else if (!(error instanceof SandboxLost)) throw error;
      else
        result = { kind: "done", value: await work.ifLost(desk, input, error.message), lost: error.message };
    }
    await driver.log(
      work.title(desk, input),
      result.kind === "done" ? work.describe(result.value) : undefined,
    );
    return result;
  });
}

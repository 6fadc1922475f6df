import { randomUUID } from "node:crypto";
import { describeHeld } from "../activities/held.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import type { Errand, OwnRequests } from "../task/takeover.js";

/**
 * A person at a desktop. A request that is held meanwhile may carry the password that they typed, so it is put
 * to them directly and never reaches the workflow or its log.
 */
export class Takeover {
  private constructor(
    private readonly sandbox: Sandbox,
    /** The model's held requests, which only the workflow may settle. */
    private readonly earlier: string[],
  ) {}

  static async begin(sandbox: Sandbox): Promise<Takeover> {
    const { held } = await sandbox.traffic();
    return new Takeover(
      sandbox,
      held.map(({ id }) => id),
    );
  }

  async run(errand: Errand): Promise<OwnRequests> {
    if (errand.kind === "type") await this.type(errand.text);
    if (errand.kind === "decide") {
      if (!(await this.own()).some(({ id }) => id === errand.request))
        throw new Error("That request is not held.");
      await this.sandbox.decide(errand.request, errand.approved);
    }
    return this.own();
  }

  /** What the person left undecided is never sent. */
  async end(): Promise<void> {
    for (const { id } of await this.own()) await this.sandbox.decide(id, false);
  }

  private async own(): Promise<OwnRequests> {
    const { held } = await this.sandbox.traffic();
    return held
      .filter(({ id }) => !this.earlier.includes(id))
      .map((one) => ({ id: one.id, text: describeHeld(one) }));
  }

  private async type(text: string): Promise<void> {
    // The pause has raised the epoch to stop the model, not the person.
    const call = {
      key: randomUUID(),
      epoch: Number.MAX_SAFE_INTEGER,
      action: { action: "type" as const, text },
    };
    const outcome = await this.sandbox.run(call);
    if (outcome.kind === "blocked")
      throw new Error("Nothing was typed, since a request is held. Decide that first.");
    if (outcome.kind !== "done") throw new Error("The typing was interrupted.");
    if (outcome.failed) throw new Error(outcome.text);
  }
}

import { type Client, WorkflowNotFoundError } from "@temporalio/client";
import type { Logger } from "pino";
import { lease } from "../activities/context.js";
import { type Host, type Sandbox, SandboxLost } from "../sandbox/sandbox.js";
import { Memo } from "../task/workflow.js";
import { every } from "./every.js";

const Claim = Memo.pick({ sandboxes: true });

/** Every sandbox is looked at this often, and several times within the time for which a lease lets it act. */
const MAX_ROUND_MS = 10_000;

/**
 * Ties each sandbox to its workflow. The time for which a lease lets a desktop act counts from when Temporal was
 * last asked whether the workflow claims it, and never from now. So a worker that is cut off extends no lease, and
 * neither does one that wakes from a freeze with an activity in hand that has long since gone to another host.
 */
export class LeaseRenewer {
  /** The host as activities get it. */
  readonly host: Host;
  private readonly askedAt = new Map<string, number>();
  private readonly roundMs: number;

  constructor(
    private readonly bareHost: Host,
    private readonly client: Client,
    private readonly hostLostMs: number,
  ) {
    this.roundMs = Math.min(MAX_ROUND_MS, hostLostMs / 6);
    this.host = {
      ...bareHost,
      get: (name) => this.sandbox(name),
      open: async (name, setup, files) => {
        await bareHost.open(name, setup, files);
        const sandbox = this.sandbox(name);
        await sandbox.renew(lease(hostLostMs));
        return sandbox;
      },
    };
  }

  /** Renews the sandboxes that are claimed, and closes those of ended workflows and of tasks that gave this host up. */
  async run(log: Logger, signal: AbortSignal): Promise<void> {
    const keep = async ({ name, owner }: { name: string; owner: string }) => {
      try {
        const since = await this.confirm(name, owner);
        if (since) await this.bareHost.get(name).renew({ ...lease(this.hostLostMs), since });
        else await this.bareHost.close(name);
      } catch (error) {
        // A task finds a lost desktop by itself, and wants its files first.
        if (!(error instanceof SandboxLost))
          log.warn({ err: error, task: owner }, "A sandbox could not be tended.");
      }
    };
    await every(this.roundMs, signal, async () => {
      for (const [name, at] of this.askedAt) if (!this.isFresh(at)) this.askedAt.delete(name);
      await Promise.all((await this.bareHost.list()).map(keep));
    });
  }

  private sandbox(name: string): Sandbox {
    const sandbox = this.bareHost.get(name);
    return {
      ...sandbox,
      renew: async (config) => sandbox.renew({ ...config, since: await this.claimedAt(name) }),
    };
  }

  /** `run` keeps the answer fresh, so a turn seldom has to wait for Temporal here. */
  private async claimedAt(name: string): Promise<number> {
    const known = this.askedAt.get(name);
    if (known && this.isFresh(known)) return known;
    const listed = (await this.bareHost.list()).find((sandbox) => sandbox.name === name);
    const since = listed && (await this.confirm(name, listed.owner));
    if (!since) throw new SandboxLost("The sandbox was closed, or its lease ran out.");
    return since;
  }

  private isFresh(at: number): boolean {
    return Date.now() - at < this.roundMs * 1.5;
  }

  /** Asks whether the workflow claims the sandbox. If it does, returns the time of asking. */
  private async confirm(name: string, owner: string): Promise<number | undefined> {
    const at = Date.now();
    const claimed = await claimsOf(this.client, owner);
    if (claimed?.includes(name)) this.askedAt.set(name, at);
    else this.askedAt.delete(name);
    return this.askedAt.get(name);
  }
}

/** The sandboxes that a workflow needs, or undefined once it has ended. */
export async function claimsOf(client: Client, workflow: string): Promise<string[] | undefined> {
  try {
    // A workflow that is paused in Temporal itself is not RUNNING, and has not ended either.
    const { closeTime, memo } = await client.workflow.getHandle(workflow).describe();
    return closeTime ? undefined : Claim.parse(memo).sandboxes;
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

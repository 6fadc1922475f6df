import type { HeldRequest, Release } from "../sandbox.js";
import type { Field } from "./fields.js";
import type { Grants } from "./grants.js";
import { type Entry, type Journal, mayHaveArrived } from "./journal.js";

/** Nobody works through more, and a page that makes more is in a loop. */
const MAX_HELD = 20;

const FIELDS_LOST = {
  name: "(not shown)",
  value: "Its fields were lost when the guard restarted. Deny it unless you have already seen them.",
};
const REPEATED = {
  name: "(warning)",
  value: "An identical request has already been sent. Approving this one may enter it twice.",
};

/** A request that matched a rule, read to its end, with the client that waits for its answer. */
export interface Write {
  fingerprint: string;
  view: Omit<HeldRequest, "id">;
  /** Unmasked, for a grant to match. */
  fields: Field[];
  hasLeft(): boolean;
  /** Forwards it, unless its client leaves first. */
  send(): Promise<Release>;
  turnAway(status: number, text: string): void;
}

/** Keeps writes back until a person decides, and lets one through for each approval. */
export class Holds {
  /** By id, and only in memory. Identical writes share an id, so that a page's retries ask a person once. */
  private readonly waiting = new Map<string, { fields: HeldRequest["fields"]; writes: Set<Write> }>();
  private readonly sending = new Map<string, Promise<Release>>();

  constructor(
    private readonly journal: Journal,
    private readonly grants: Grants,
    private readonly onHeld: () => void,
  ) {}

  list(): HeldRequest[] {
    return this.journal.entries
      .filter(({ stage }) => stage === "held")
      .map(({ id, method, url }) => ({
        id,
        method,
        url,
        fields: this.waiting.get(id)?.fields ?? [FIELDS_LOST],
      }));
  }

  /** Sends a write that has an approval or a grant to its name, and holds any other. */
  async admit(write: Write): Promise<void> {
    const { fingerprint, view } = write;
    const twins = this.journal.entries.filter((entry) => entry.fingerprint === fingerprint);
    const twin = twins.at(-1);
    const add = (stage: Entry["stage"]) =>
      this.journal.add({ fingerprint, method: view.method, url: view.url, stage });

    if (twin?.stage === "approved") await this.send(twin, write, "approved");
    else if (twin?.stage === "held") this.hold(twin, write, twins);
    else if (this.grantFor(write) !== undefined) await this.send(add("dropped"), write, "dropped");
    else if (this.list().length < MAX_HELD) this.hold(add("held"), write, twins);
    else write.turnAway(429, `${MAX_HELD} requests already wait for a person. This one was not sent.`);
  }

  private hold({ id }: Entry, write: Write, twins: Entry[]): void {
    const { view } = write;
    this.waiting.set(id, {
      fields: twins.some(mayHaveArrived) ? [REPEATED, ...view.fields] : view.fields,
      writes: (this.waiting.get(id)?.writes ?? new Set<Write>()).add(write),
    });
    this.onHeld();
  }

  /** Frees the body of a write whose client has left. The question to the person stays. */
  forget(write: Write): void {
    for (const { writes } of this.waiting.values()) writes.delete(write);
  }

  async decide(id: string, approved: boolean): Promise<Release> {
    const entry = this.journal.entries.find((one) => one.id === id);
    if (entry === undefined) throw new Error(`No request ${id} was held in this sandbox.`);
    const earlier = entry.release ?? this.sending.get(id);
    if (earlier !== undefined) return earlier;

    const writes = [...(this.waiting.get(id)?.writes ?? [])].filter((write) => !write.hasLeft());
    this.waiting.delete(id);
    // A page that has retried listens to its last try.
    const chosen = approved ? writes.pop() : undefined;
    if (chosen !== undefined) {
      for (const write of writes) write.turnAway(409, "An identical request was sent in place of this one.");
      return this.send(entry, chosen, "approved");
    }
    const release = { fate: approved ? "abandoned" : "denied" } as const;
    this.journal.update(entry, { stage: approved ? "approved" : "denied", release });
    for (const write of writes) write.turnAway(403, "A person denied this request. Nothing was sent.");
    return release;
  }

  /** Sending uses up the grant that covers a write even where a person approved it, or the row could go twice. */
  private async send(entry: Entry, write: Write, ifUnsent: Entry["stage"]): Promise<Release> {
    this.journal.update(entry, { stage: "sending", grant: this.grantFor(write) });
    const sent = write.send().then((release) => {
      const stage = release.fate === "abandoned" ? ifUnsent : release.fate;
      this.journal.update(entry, { stage, release: entry.release ?? release });
      this.sending.delete(entry.id);
      return release;
    });
    this.sending.set(entry.id, sent);
    return sent;
  }

  private grantFor(write: Write): string | undefined {
    const id = this.grants.covering(write.fields);
    return this.journal.entries.some((entry) => entry.grant === id && mayHaveArrived(entry)) ? undefined : id;
  }
}

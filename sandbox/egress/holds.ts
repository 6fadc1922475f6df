import type { Grant, Sample } from "../../task/grant.js";
import { withoutQuery } from "../../task/takeover.js";
import type { HeldRequest, Release } from "../sandbox.js";
import type { Grants } from "./grants.js";
import { type Entry, type Journal, mayHaveArrived } from "./journal.js";
import type { Takeovers } from "./takeovers.js";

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

const DROPPED = "The takeover ended before this request was decided. Nothing was sent.";
const WITHDRAWN = "A person sent another request in place of this one, which was not sent.";

/** A request that matched a rule, read to its end, with the client that waits for its answer. */
export interface Write {
  fingerprint: string;
  view: Omit<HeldRequest, "id">;
  /** The ids under which it could be always allowed. */
  kinds: string[];
  /** The grant that was in force when it came, and where it has that row's values. */
  granted: { grant: Grant; sample: Sample } | undefined;
  /** Why no grant can cover it. */
  objection: string | undefined;
  hasLeft(): boolean;
  /** Forwards it, unless its client leaves first. */
  send(): Promise<Release>;
  /** Forwards it as one that needs no approval. */
  forward(): void;
  turnAway(status: number, text: string): void;
}

/** Keeps writes back until a person decides, and lets one through for each approval. */
export class Holds {
  /** By id, and only in memory. Identical writes share an id, so that a page's retries ask a person once. */
  private readonly waiting = new Map<string, { view: Write["view"]; writes: Set<Write> }>();
  private readonly sending = new Map<string, Promise<Release>>();

  constructor(
    private readonly journal: Journal,
    private readonly grants: Grants,
    private readonly takeovers: Takeovers,
    private readonly onHeld: () => void,
  ) {
    // They died with the last guard, and the person cannot be shown them again.
    this.dropOwn();
  }

  /** The task's requests, or those of a person who has the desktop. */
  list(whose: "task" | "person"): HeldRequest[] {
    return this.entriesOf(whose)
      .filter(({ stage }) => stage === "held")
      .map(({ id, method, url }) => ({
        id,
        method,
        url,
        fields: [FIELDS_LOST],
        ...this.waiting.get(id)?.view,
      }));
  }

  /** Sends a write that has an approval or a grant to its name, and holds any other. */
  async admit(write: Write): Promise<void> {
    const { fingerprint, view } = write;
    const twins = this.journal.entries.filter((entry) => entry.fingerprint === fingerprint);
    const takenOver = this.takeovers.current?.task;
    const twin = twins.findLast((entry) => entry.takenOver === takenOver);
    const url = takenOver ? withoutQuery(view.url) : view.url;
    const add = (stage: Entry["stage"]) =>
      this.journal.add({ fingerprint, method: view.method, url, stage, takenOver });

    // A person decides each request of their own, so that the task hears of it.
    const granted = takenOver ? undefined : write.granted;
    const why = granted && (write.objection ?? this.grants.objectionTo(granted.sample, granted.grant));
    if (takenOver && !this.takeovers.isAttended) write.turnAway(403, DROPPED);
    else if (twin?.stage === "approved") await this.send(twin, write, "approved");
    else if (twin?.stage === "held") this.hold(twin, write, twins, why);
    else if (granted && !why) await this.send(add("dropped"), write, "dropped");
    else if (this.list(takenOver ? "person" : "task").length < MAX_HELD)
      this.hold(add("held"), write, twins, why);
    else write.turnAway(429, `${MAX_HELD} requests already wait for a person. This one was not sent.`);
  }

  private hold({ id }: Entry, write: Write, twins: Entry[], why: string | undefined): void {
    const { view } = write;
    const isRepeated = twins.some(mayHaveArrived);
    this.waiting.set(id, {
      view: {
        ...view,
        why: isRepeated ? REPEATED.value : why,
        fields: isRepeated ? [REPEATED, ...view.fields] : view.fields,
      },
      writes: (this.waiting.get(id)?.writes ?? new Set<Write>()).add(write),
    });
    this.onHeld();
  }

  /** Frees the body of a write whose client has left. The question to the person stays. */
  forget(write: Write): void {
    for (const { writes } of this.waiting.values()) writes.delete(write);
  }

  /** What a person has left undecided is never sent. */
  dropOwn(): void {
    this.drop("person", "denied", DROPPED);
  }

  /** Lets through all that waits and is of a kind that a person has allowed for good, `id` among them. */
  async allow(id: string, kind: string): Promise<Release> {
    this.grants.addAlways(kind);
    for (const entry of this.entriesOf("task").filter(({ stage }) => stage === "held")) {
      const waiting = this.waiting.get(entry.id);
      const writes = [...(waiting?.writes ?? [])];
      const isOfKind =
        waiting?.view.allowance?.id === kind || writes.some(({ kinds }) => kinds.includes(kind));
      if (entry.id !== id && !isOfKind) continue;
      const live = writes.filter((write) => !write.hasLeft());
      this.waiting.delete(entry.id);
      this.journal.update(entry, {
        stage: "allowed",
        release: { fate: live.length > 0 ? "allowed" : "abandoned" },
      });
      for (const write of live) write.forward();
    }
    return this.decide(id, true);
  }

  async decide(id: string, approved: boolean): Promise<Release> {
    const entry = this.journal.entries.find((one) => one.id === id);
    if (entry === undefined) throw new Error(`No request ${id} was held in this sandbox.`);
    const earlier = entry.release ?? this.sending.get(id);
    if (earlier !== undefined) return earlier;
    // It may be the corrected form of what the task wanted to send, and both together would be two records.
    if (approved && entry.takenOver) this.drop("task", "withdrawn", WITHDRAWN);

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

  private entriesOf(whose: "task" | "person"): Entry[] {
    return this.journal.entries.filter(({ takenOver }) => (takenOver ? "person" : "task") === whose);
  }

  /** Ends the requests that wait, and the approvals that wait for an identical request. */
  private drop(whose: "task" | "person", fate: "denied" | "withdrawn", text: string): void {
    for (const entry of this.entriesOf(whose).filter(({ stage }) => ["held", "approved"].includes(stage))) {
      this.journal.update(entry, { stage: fate, release: { fate } });
      for (const write of this.waiting.get(entry.id)?.writes ?? []) write.turnAway(403, text);
      this.waiting.delete(entry.id);
    }
  }

  /** Sending uses up the grant that covers a write even where a person approved it, or the row could go twice. */
  private async send(entry: Entry, write: Write, ifUnsent: Entry["stage"]): Promise<Release> {
    const { grant, sample } = write.granted ?? {};
    const granted = grant &&
      sample && { row: grant.row, part: grant.part, number: grant.number, approval: grant.approval, sample };
    this.journal.update(entry, { stage: "sending", granted });
    const sent = write.send().then((release) => {
      const stage = release.fate === "abandoned" ? ifUnsent : release.fate;
      this.journal.update(entry, { stage, release: entry.release ?? release });
      this.sending.delete(entry.id);
      return release;
    });
    this.sending.set(entry.id, sent);
    return sent;
  }
}

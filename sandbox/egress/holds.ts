import type { Grant, Sample } from "../../task/grant.js";
import { withoutQuery } from "../../task/takeover.js";
import type { HeldRequest, Release } from "../sandbox.js";
import type { Grants } from "./grants.js";
import { type Entry, type Journal, mayHaveArrived } from "./journal.js";
import type { Takeovers } from "./takeovers.js";

/** No person reviews more requests than this, and a page that makes more is stuck in a loop. */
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

/** A request that matched a rule, with its whole body and the client that waits for its answer. */
export interface Write {
  fingerprint: string;
  view: Omit<HeldRequest, "id">;
  /** The ids under which the request could be always allowed. */
  kinds: string[];
  /**
   * The grant that was current when the request arrived, and a sample that shows which fields hold that row's values.
   */
  granted: { grant: Grant; sample: Sample } | undefined;
  /** Why no grant can cover the request, if that is so. */
  objection: string | undefined;
  hasLeft(): boolean;
  /** Sends the request as approved, unless its client disconnects first. */
  send(): Promise<Release>;
  /** Forwards the request as one that needs no approval. */
  forward(): void;
  reject(status: number, text: string): void;
}

/** Holds writes until a person decides, and lets one through for each approval. */
export class Holds {
  /**
   * The held writes by id, kept only in memory. Identical writes share an id, so that a page's retries ask a person
   * only once.
   */
  private readonly waiting = new Map<string, { view: Write["view"]; writes: Set<Write> }>();
  private readonly sending = new Map<string, Promise<Release>>();

  constructor(
    private readonly journal: Journal,
    private readonly grants: Grants,
    private readonly takeovers: Takeovers,
    private readonly onHeld: () => void,
  ) {
    // A person's held requests were lost with the previous guard, and cannot be shown again.
    this.dropOwn();
  }

  /** The held requests of the task, or those of a person who has taken over the desktop. */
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

  /** Sends a write that an approval or a grant covers, and holds any other. */
  async admit(write: Write): Promise<void> {
    const { fingerprint, view } = write;
    const duplicates = this.journal.entries.filter((entry) => entry.fingerprint === fingerprint);
    const takenOver = this.takeovers.current?.task;
    const duplicate = duplicates.findLast((entry) => entry.takenOver === takenOver);
    const url = takenOver ? withoutQuery(view.url) : view.url;
    const add = (stage: Entry["stage"]) =>
      this.journal.add({ fingerprint, method: view.method, url, stage, takenOver });

    // No grant applies during a takeover. The person decides each of their requests, so that the task is told of it.
    const granted = takenOver ? undefined : write.granted;
    const why = granted && (write.objection ?? this.grants.objectionTo(granted.sample, granted.grant));
    if (takenOver && !this.takeovers.isAttended) write.reject(403, DROPPED);
    else if (duplicate?.stage === "approved") await this.send(duplicate, write, "approved");
    else if (duplicate?.stage === "held") this.hold(duplicate, write, duplicates, why);
    else if (granted && !why) await this.send(add("dropped"), write, "dropped");
    else if (this.list(takenOver ? "person" : "task").length < MAX_HELD)
      this.hold(add("held"), write, duplicates, why);
    else write.reject(429, `${MAX_HELD} requests already wait for a person. This one was not sent.`);
  }

  private hold({ id }: Entry, write: Write, duplicates: Entry[], why: string | undefined): void {
    const { view } = write;
    const isRepeated = duplicates.some(mayHaveArrived);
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

  /** Frees the body of a write whose client has disconnected. The request to the person stays open. */
  forget(write: Write): void {
    for (const { writes } of this.waiting.values()) writes.delete(write);
  }

  /** Denies the requests that a person left undecided in a takeover, so that they are never sent. */
  dropOwn(): void {
    this.drop("person", "denied", DROPPED);
  }

  /** Allows a kind of request permanently, and releases `id` along with every other held request of that kind. */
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
    // The person's request may be a corrected version of the task's, and sending both would make two records.
    if (approved && entry.takenOver) this.drop("task", "withdrawn", WITHDRAWN);

    const writes = [...(this.waiting.get(id)?.writes ?? [])].filter((write) => !write.hasLeft());
    this.waiting.delete(id);
    // The latest copy is sent, since a page that has retried waits for the answer to its last try.
    const chosen = approved ? writes.pop() : undefined;
    if (chosen !== undefined) {
      for (const write of writes) write.reject(409, "An identical request was sent in place of this one.");
      return this.send(entry, chosen, "approved");
    }
    const release = { fate: approved ? "abandoned" : "denied" } as const;
    this.journal.update(entry, { stage: approved ? "approved" : "denied", release });
    for (const write of writes) write.reject(403, "A person denied this request. Nothing was sent.");
    return release;
  }

  private entriesOf(whose: "task" | "person"): Entry[] {
    return this.journal.entries.filter(({ takenOver }) => (takenOver ? "person" : "task") === whose);
  }

  /** Rejects the held requests, and cancels the approvals that still wait for an identical request. */
  private drop(whose: "task" | "person", fate: "denied" | "withdrawn", text: string): void {
    for (const entry of this.entriesOf(whose).filter(({ stage }) => ["held", "approved"].includes(stage))) {
      this.journal.update(entry, { stage: fate, release: { fate } });
      for (const write of this.waiting.get(entry.id)?.writes ?? []) write.reject(403, text);
      this.waiting.delete(entry.id);
    }
  }

  /**
   * Sends a write. This uses up the grant even if a person approved the write, since the row could otherwise be saved
   * twice.
   */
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

import { z } from "zod";
import { Grant, type Passed, type Sample } from "../../task/grant.js";
import { readJson, writeUnsyncedJson } from "../disk.js";
import { type Entry, type Journal, mayHaveArrived } from "./journal.js";
import { objectionTo } from "./samples/compare.js";

const Stored = z.object({
  grant: Grant.nullable(),
  /** Since a routine last opened its page, all input has come from a routine. */
  isUndisturbed: z.boolean(),
  /** The ids of the requests that are always allowed. */
  always: z.array(z.string()),
  /** The latest row that had a grant, with the parts that were granted and the entries of `always` that it used. */
  row: z.object({ id: z.string(), parts: z.array(z.string()), allowed: z.array(z.string()) }).optional(),
});

const ALREADY_SENT = "This row has sent its save already.";

/**
 * Decides which writes pass without a person: those that are always allowed, and the saves that the current grant
 * covers.
 */
export class Grants {
  private state: z.infer<typeof Stored>;

  constructor(
    private readonly file: string,
    private readonly journal: Journal,
  ) {
    this.state = readJson(file, Stored) ?? { grant: null, isUndisturbed: false, always: [] };
  }

  get current(): Grant | null {
    return this.state.grant;
  }

  set(grant: Grant | null): void {
    if (!grant) return this.change({ grant });
    const { parts, allowed } = this.rowOf(grant.row);
    this.change({ grant, row: { id: grant.row, parts: [...new Set([...parts, grant.part])], allowed } });
  }

  /** Must be called before each input is given. */
  noteInput(input: "routine_opens" | "routine" | "other"): void {
    const isUndisturbed = input === "routine" ? this.state.isUndisturbed : input === "routine_opens";
    if (isUndisturbed !== this.state.isUndisturbed) this.change({ isUndisturbed });
  }

  setAlways(always: string[]): void {
    this.change({ always });
  }

  addAlways(id: string): void {
    this.setAlways([...new Set([...this.state.always, id])]);
  }

  /** Whether any of a write's ids is always allowed. If so, that id is recorded as used by the current row. */
  passesAlways(ids: string[]): boolean {
    const { always, grant, row } = this.state;
    const id = ids.find((one) => always.includes(one));
    if (id !== undefined && grant && row && !row.allowed.includes(id))
      this.change({ row: { ...row, allowed: [...row.allowed, id] } });
    return id !== undefined;
  }

  hasSample(shape: string): boolean {
    return this.current?.saves.flat().some((sample) => sample.shape === shape) ?? false;
  }

  /** Why the current grant does not cover a write, or undefined if it does. */
  objectionTo(write: Sample, grant: Grant): string | undefined {
    if (grant.by !== "model" && !this.state.isUndisturbed)
      return "Something other than the routine has given input since it opened the page.";
    const sent = this.sentFor(grant.row)
      .filter(({ part, number }) => part === grant.part && number === grant.number)
      .map(({ sample }) => sample.shape);
    if (grant.by === "person") return sent.includes(write.shape) ? ALREADY_SENT : undefined;
    if (grant.saves.length === 0) return "No save of this kind has been approved yet.";
    if (!this.hasSample(write.shape)) return "It is not the kind of request that the approved save was.";

    // Another write that a person has approved, such as a redraw, does not use up the save.
    const used = sent.filter((shape) => this.hasSample(shape));
    const objections = grant.saves
      .flatMap((save) => remainingSamples(save, used) ?? [])
      .filter(({ shape }) => shape === write.shape)
      .map((sample) => objectionTo(write, sample, grant));
    return objections.includes(undefined) ? undefined : (objections[0] ?? ALREADY_SENT);
  }

  passed(row: string): Passed {
    const { parts, allowed } = this.rowOf(row);
    const hasOwnWrite = this.journal.entries.some(
      (entry) => entry.takenOver === row && mayHaveArrived(entry),
    );
    return { parts, allowed, writes: this.sentFor(row), hasOwnWrite };
  }

  private sentFor(row: string): NonNullable<Entry["granted"]>[] {
    return this.journal.entries.flatMap((entry) =>
      entry.granted?.row === row && mayHaveArrived(entry) ? entry.granted : [],
    );
  }

  private rowOf(id: string) {
    const { row } = this.state;
    return row?.id === id ? row : { id, parts: [], allowed: [] };
  }

  private change(change: Partial<z.infer<typeof Stored>>): void {
    this.state = { ...this.state, ...change };
    writeUnsyncedJson(this.file, this.state);
  }
}

/**
 * The samples of a save that remain after writes of these shapes. Undefined if those writes belong to a different save.
 */
function remainingSamples(save: Sample[], shapes: string[]): Sample[] | undefined {
  const left = [...save];
  for (const shape of shapes) {
    const at = left.findIndex((sample) => sample.shape === shape);
    if (at < 0) return undefined;
    left.splice(at, 1);
  }
  return left;
}

import { z } from "zod";
import { type Hash, RoutineRef } from "../task/log.js";
import type { Bucket } from "./bucket.js";
import { format, StoredRecord } from "./records.js";

/** `from` are the tasks that it was learned from. */
const Shelved = RoutineRef.extend({ from: z.array(z.string()) });
export type Shelved = z.infer<typeof Shelved>;

/** Both lists begin with the newest. An example is named by its task. */
const Index = z.object({
  format,
  examples: z.array(z.string()),
  routines: z.array(Shelved),
  /** The routine that only signs in. */
  signIn: Shelved.optional(),
});
type Index = Omit<z.infer<typeof Index>, "format">;

/** Enough for a few layouts, or for the few values of an input that is chosen by clicking. */
const KEPT = 10;

/**
 * Lists the routines of one task file. It holds only names: examples, routines and their screens show rows' values,
 * so they are stored with those rows' tasks, and deleted with them.
 */
export class Shelf {
  private readonly record: StoredRecord<typeof Index>;

  constructor(bucket: Bucket, key: Hash) {
    this.record = new StoredRecord(bucket, `routines/${key}.json`, Index);
  }

  async index(): Promise<Index> {
    return (await this.record.read()) ?? { examples: [], routines: [] };
  }

  addExample(task: string): Promise<Index> {
    return this.change(({ examples }) => ({ examples: [...new Set([task, ...examples])].slice(0, KEPT) }));
  }

  /** It takes the place of any routine whose examples are all among its own. */
  async addRoutine(routine: Shelved): Promise<void> {
    await this.change(({ routines }) => {
      const others = routines.filter(({ from }) => !from.every((task) => routine.from.includes(task)));
      return { routines: [routine, ...others].slice(0, KEPT) };
    });
  }

  async setSignIn(signIn: Shelved): Promise<void> {
    await this.change(() => ({ signIn }));
  }

  /** Drops a routine with its examples and all else that came from them, so that it is not learned again. */
  async retire({ id }: RoutineRef): Promise<void> {
    await this.change(({ examples, routines }) => {
      const isTainted = (task: string) => routines.some((one) => one.id === id && one.from.includes(task));
      return {
        examples: examples.filter((task) => !isTainted(task)),
        routines: routines.filter(({ from }) => !from.some(isTainted)),
      };
    });
  }

  /** Of two changes in one instant the later wins. That costs the model a row, or a check fails once more. */
  private async change(change: (index: Index) => Partial<Index>): Promise<Index> {
    const index = await this.index();
    const changed = { ...index, ...change(index) };
    await this.record.write(changed);
    return changed;
  }
}

import { z } from "zod";
import { Allowance, Saves } from "../task/grant.js";
import { LearnedRoutine } from "../task/learned.js";
import { hashOf } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { format, StoredRecord } from "./records.js";

const MAX_VERSIONS = 20;

const Versions = z.object({ format, versions: z.array(LearnedRoutine.extend({ at: z.iso.datetime() })) });
const Approval = z.object({ format, saves: Saves });

const Allowed = Allowance.extend({ by: z.string().optional(), at: z.iso.datetime() });
export type Allowed = z.infer<typeof Allowed>;
const AlwaysAllowed = z.object({ format, allowed: z.array(Allowed) });

/** What is kept for one task's name in one app: the routine that the model wrote, and what people have approved. */
export class RoutineRecords {
  private readonly prefix: string;

  constructor(
    private readonly bucket: Bucket,
    name: string,
    app: string,
  ) {
    this.prefix = `tables/routines/${hashOf(JSON.stringify([name, app]))}/`;
  }

  /** Oldest first. */
  async history(): Promise<z.output<typeof Versions>["versions"]> {
    return (await this.versions.read())?.versions ?? [];
  }

  async latest(): Promise<LearnedRoutine | undefined> {
    const latest = (await this.history()).at(-1);
    return latest && LearnedRoutine.parse(latest);
  }

  /** Adds a version. It replaces the latest one if their steps are the same. */
  async keep(learned: LearnedRoutine): Promise<void> {
    const versions = await this.history();
    if (JSON.stringify(versions.at(-1)?.routine) === JSON.stringify(learned.routine)) versions.pop();
    versions.push({ ...learned, at: new Date().toISOString() });
    await this.versions.write({ versions: versions.slice(-MAX_VERSIONS) });
  }

  /** Drops the routine and the approvals of its saves. */
  forget(): Promise<void> {
    return this.bucket.deletePrefix(`${this.prefix}learned/`);
  }

  /** The samples of an approved save. `name` is a part's id, or the name that stands for the model's own saves. */
  approval(name: string): StoredRecord<typeof Approval> {
    return new StoredRecord(this.bucket, `${this.prefix}learned/approvals/${name}.json`, Approval);
  }

  async allowed(): Promise<Allowed[]> {
    return (await this.always.read())?.allowed ?? [];
  }

  async allow(allowance: Allowance, by: string | undefined): Promise<void> {
    const allowed = await this.allowed();
    if (allowed.some(({ id }) => id === allowance.id)) return;
    await this.always.write({ allowed: [...allowed, { ...allowance, by, at: new Date().toISOString() }] });
  }

  /** Returns the allowances that were removed. */
  async withdraw(ids: string[]): Promise<Allowed[]> {
    const allowed = await this.allowed();
    const withdrawn = allowed.filter(({ id }) => ids.includes(id));
    if (withdrawn.length > 0)
      await this.always.write({ allowed: allowed.filter((one) => !withdrawn.includes(one)) });
    return withdrawn;
  }

  private get versions() {
    return new StoredRecord(this.bucket, `${this.prefix}learned/versions.json`, Versions);
  }

  private get always() {
    return new StoredRecord(this.bucket, `${this.prefix}always.json`, AlwaysAllowed);
  }
}

import { z } from "zod";
import { hashOf } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { format, StoredRecord } from "./records.js";

/** A host's own task queue, and the name of its machine for people. */
const HostName = z.object({ queue: z.string(), machine: z.string() });
export type HostName = z.infer<typeof HostName>;

/** Which host has each browser profile. The profiles themselves never leave their hosts. */
export class Profiles {
  constructor(
    private readonly bucket: Bucket,
    private readonly queue: string,
  ) {}

  /**
   * A profile that has no host yet goes to `candidate`. Not every store has a conditional write, so a candidate
   * bids, and wins only if it then sees no other bid. The winning bid stays, so that no later one is ever alone.
   */
  async hostOf(profile: string, candidate: HostName): Promise<HostName> {
    const folder = `profiles/${encodeURIComponent(this.queue)}/${encodeURIComponent(profile)}/`;
    const record = new StoredRecord(this.bucket, `${folder}host.json`, HostName.extend({ format }));
    const known = await record.read();
    if (known) return HostName.parse(known);

    const bid = `${folder}bids/${hashOf(candidate.queue)}`;
    await this.bucket.put(bid, Buffer.of());
    if ((await this.bucket.list(`${folder}bids/`)).length > 1) {
      await this.bucket.deletePrefix(bid);
      throw new Error("Two hosts bid for the profile at once.");
    }
    await record.write(candidate);
    return candidate;
  }
}

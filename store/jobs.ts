import { mkdir, readFile, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeDurably } from "../settings/durable.js";
import { InputError } from "../task/errors.js";
import { Job } from "../task/schedule.js";

/** A schedule's job, kept in the state folder of the host whose files it reads. */
export function jobFile(home: string, schedule: string) {
  const file = join(home, "schedules", `${encodeURIComponent(schedule)}.json`);
  return {
    async read(): Promise<Job> {
      const text = await readFile(file, "utf8").catch(() => {
        throw new InputError(`This host has no schedule ${schedule}.`);
      });
      return Job.parse(JSON.parse(text));
    },

    async write(job: Job): Promise<void> {
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      writeDurably(file, JSON.stringify(job));
    },

    remove: () => rm(file, { force: true }),
  };
}

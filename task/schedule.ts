import { z } from "zod";
import { BatchRules } from "./batch.js";
import { Spec } from "./spec.js";

/** The id of a `scheduled` workflow begins with this. Temporal appends the time. */
export const SCHEDULE_PREFIX = "schedule:";

/** The id of the task or batch that a `scheduled` workflow starts. It names a folder too, hence no colons. */
export function runOf(workflowId: string): string {
  return workflowId.slice(SCHEDULE_PREFIX.length).replaceAll(":", "");
}

export function isRunOf(schedule: string, id: string): boolean {
  return id.replace(/-\d{4}-\d\d-\d\dT\d{6}Z$/, "") === schedule;
}

/** When the run of a `scheduled` workflow was due, as in `2027-01-04T06:00:00Z`. */
export function dueOf(workflowId: string): string {
  return workflowId.slice(-"2027-01-04T06:00:00Z".length);
}

/** What each run of a schedule does. Its paths are absolute, on the host that keeps it. */
export const Job = z.object({
  format: z.literal(1).default(1),
  cron: z.string(),
  timezone: z.string(),
  spec: Spec,
  table: z.string().optional(),
  options: BatchRules.extend({
    key: z.union([z.string(), z.array(z.string())]).optional(),
    encoding: z.string().optional(),
    sheet: z.string().optional(),
    inputs: z.record(z.string(), z.string()).optional(),
  }),
  out: z.string(),
});
export type Job = z.output<typeof Job>;

/**
 * If the clocks have just gone back, returns the earlier moment at which they showed the same time as at `due`. As in
 * cron, a schedule with `*` for the hour runs through the repeated hour, so it gets undefined.
 */
export function twinOf(due: string, { cron, timezone }: Pick<Job, "cron" | "timezone">): string | undefined {
  if (!/^(\S+\s+[^*\s]+\s|@(?!hourly|every))/.test(cron.trim())) return undefined;
  const clock = (time: Date) => time.toLocaleString("en", { timeZone: timezone });
  // Clocks go back by an hour, and on Lord Howe Island by half of one.
  return [30, 60]
    .map((minutes) => new Date(Date.parse(due) - minutes * 60_000))
    .find((earlier) => clock(earlier) === clock(new Date(due)))
    ?.toISOString()
    .replace(".000", "");
}

/**
 * The argument of the `scheduled` workflow. It holds no path, since anyone who can reach Temporal could then read a
 * host's files.
 */
export interface ScheduleInput {
  schedule: string;
  hostQueue: string;
}

import { z } from "zod";
import { BatchRules } from "./batch.js";
import { Spec } from "./spec.js";

/** Begins the id of a `scheduled` workflow, to which Temporal adds the time. */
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
 * The earlier moment at which the clocks showed the same time as at `due`, if they have just gone back. As in cron, a
 * line with `*` for the hour is meant to go on through that hour, and has none.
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

/** The argument of the `scheduled` workflow. It names no path, or whoever reaches Temporal could read a host's files. */
export interface ScheduleInput {
  schedule: string;
  hostQueue: string;
}

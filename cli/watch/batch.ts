import { join } from "node:path";
import { Presets, SingleBar } from "cli-progress";
import type { Batch, Update } from "../../client/client.js";
import type { Settings } from "../../settings/settings.js";
import { describeTally, endedRows, isUndone, type Row } from "../../task/batch.js";
import { describeStop } from "../../task/decisions.js";
import { describeRequest, hasEnded, type Status, type Tally } from "../../task/status.js";
import { brief, count, dollars, duration } from "../../task/text.js";
import { commandLine, howToDecide } from "../hints.js";
import { interruption } from "../interruption.js";
import { fields, type Output, print, say } from "../terminal.js";
import { type AttendOptions, detached, exitStatus } from "./attend.js";
import { fetchFiles } from "./files.js";
import { watch } from "./watch.js";

/** The summary shows only this many rows. results.csv has them all. */
const ROWS_SHOWN = 20;

/** Follows a batch, and then reports on it. Ctrl-C detaches. Returns the exit status. */
export async function attendBatch(settings: Settings, batch: Batch, options: AttendOptions): Promise<number> {
  const signal = interruption();
  const meter = new ProgressMeter();
  const watching = watch(settings, batch, {
    signal,
    pending: options.pending,
    before: (update) => meter.show(update),
  });
  const status = await watching.finally(() => meter.hide());
  if (!status || signal.aborted) return detached(settings, batch.id, status, options);

  const folder = hasEnded(status.state) ? await fetchFiles(batch, options.out) : undefined;
  say(folder && options.json ? `The results are in ${folder}` : "");
  await printBatch(settings, batch, status, options, folder);
  return exitStatus(status);
}

export async function withRows(batch: Batch, status: Status): Promise<Status & { rows: Row[] }> {
  const rows: Row[] = [];
  for await (const row of batch.rows()) rows.push(row);
  return { ...status, rows };
}

export async function printBatch(
  settings: Settings,
  batch: Batch,
  status: Status,
  output: Output,
  folder?: string,
) {
  const full = await withRows(batch, status);
  const { id, pending, usage, rows, batch: tally } = full;
  const bad = rows.filter(({ state }) => isUndone(state) && state !== "cancelled");
  const skips = [...new Set(rows.filter(({ state }) => state === "skipped").map(({ reason }) => reason))];
  const notRun = rows.flatMap(({ state, reason }) => (state === "pending" && reason) || []);
  const left = [...new Set(notRun)].map(
    (reason) => `${count(notRun.filter((each) => each === reason).length, "row")}: ${reason}`,
  );
  const byModel = rows.find(({ by, reason }) => by === "model" && reason);
  const text = fields([
    ["Batch", id],
    ["State", status.state],
    ["Stopped", describeStop(status)],
    ["Reason", status.reason],
    ["Rows", tally && describeProgress(tally)],
    ["Skipped", skips.join("\n")],
    ["Left out", tally?.leftOut?.join("\n")],
    ["Left", left.join("\n")],
    [
      "Routine",
      [
        tally?.replayed && `${tally.replayed} without the model`,
        tally?.note,
        byModel && `Row ${byModel.row}: ${brief(byModel.reason ?? "", 400)}`,
      ]
        .filter(Boolean)
        .join("\n"),
    ],
    ["Used", dollars(usage.usd)],
    ["Not done", bad.slice(0, ROWS_SHOWN).map(describeRow).join("\n")],
    ["", bad.length > ROWS_SHOWN && `and ${bad.length - ROWS_SHOWN} more`],
    ["Results", folder],
    ["Files", folder && status.files.map((file) => join(folder, file)).join("\n")],
    ["Pending", pending && `${pending.id} (${pending.kind})\n${describeRequest(pending)}`],
    ["Decide", pending && howToDecide(settings, id, pending)],
    ["Go on", status.state === "paused" && commandLine(settings, "resume", id)],
  ]);
  print(output, full, text);
}

function describeRow({ row, key, state, reason }: Row): string {
  return `Row ${row} (${brief(key, 40)}) ${state === "failed" ? "failed" : `is ${state}`}: ${brief(reason ?? "", 600)}`;
}

function describeProgress(tally: Tally): string {
  const { total, secondsLeft } = tally;
  const left = secondsLeft ? `; about ${duration(secondsLeft * 1000)} left` : "";
  return `${endedRows(tally)} of ${total}: ${describeTally(tally)}${left}`;
}

/**
 * Shows a batch's progress. On a terminal that is a bar, which is cleared for other output. Elsewhere it is a line for
 * each ended row.
 */
class ProgressMeter {
  private readonly bar = new SingleBar(
    { format: "{bar} {text}", barsize: 20, clearOnComplete: true },
    Presets.shades_classic,
  );
  private ended = 0;

  show(update: Update): void {
    const status = update.kind === "status" ? update.status : undefined;
    if (status?.state !== "running" || status.reason || !status.batch) return this.hide();
    const ended = endedRows(status.batch);
    const text = `${describeProgress(status.batch)} · ${dollars(status.usage.usd)}`;
    if (!process.stderr.isTTY) {
      if (ended > this.ended) say(text);
    } else if (this.bar.isActive) {
      this.bar.update(ended, { text });
    } else {
      this.bar.start(status.batch.total, ended, { text });
    }
    this.ended = ended;
  }

  hide(): void {
    this.bar.stop();
  }
}

import { rename, stat } from "node:fs/promises";
import { z } from "zod";
import { describeTarget, type Target } from "../../../task/routine.js";
import { within } from "../../waiting.js";
import type { Running } from "../browser.js";
import { inWork } from "../work.js";
import { ACTION_OPTIONS, click } from "./input.js";
import { StepBlocked } from "./obstacle.js";
import { PAGE_MS, type StepPage } from "./step-page.js";

/** Shorter than the guard's timeout for a call. */
const DOWNLOAD_MS = 10 * 60_000;

const Progress = z.object({
  guid: z.string(),
  state: z.string(),
  receivedBytes: z.number(),
  filePath: z.string().optional(),
});

export async function upload(
  stepPage: StepPage,
  { uploads }: Running,
  target: Target,
  file: string,
): Promise<void> {
  const path = await inWork(file);
  if (!(await stat(path).catch(() => undefined))?.isFile())
    throw new StepBlocked("no_option", `There is no file ${file} in ~/work.`);
  // A file input is often hidden behind a button.
  const isShown = (await stepPage.all(target)).length > 0;
  const input = await stepPage.one(target, { hidden: !isShown, use: false });
  stepPage.signal.throwIfAborted();
  if (input.kind === "file") {
    await input.locator.setInputFiles(path, ACTION_OPTIONS);
  } else if (!(await uploads.answerNext(path, () => click(stepPage, input.locator)))) {
    throw new StepBlocked("unusable", `A click on ${describeTarget(target)} did not ask for a file.`);
  }
  await stepPage.settle(2);
}

export async function download(
  stepPage: StepPage,
  { devtools }: Running,
  target: Target,
  file: string,
): Promise<void> {
  const path = await inWork(file);
  const link = await stepPage.one(target);
  const listeners: (() => void)[] = [];
  const next = <T>(event: string, schema: z.ZodType<T>, isWanted = (_: T) => true) =>
    new Promise<T>((resolve) =>
      listeners.push(devtools.on(event, schema, (value) => isWanted(value) && resolve(value))),
    );
  try {
    const begun = next("Browser.downloadWillBegin", z.unknown());
    let received = 0;
    const ended = next("Browser.downloadProgress", Progress, ({ state, receivedBytes }) => {
      received = receivedBytes;
      return state !== "inProgress";
    });
    await click(stepPage, link.locator);
    if (!(await within(PAGE_MS, begun)))
      throw new StepBlocked("unusable", `A click on ${describeTarget(target)} downloaded nothing.`);
    let end: z.infer<typeof Progress> | undefined;
    // Chromium does not report that it is asking whether to keep a file, so we wait only while the download makes
    // progress.
    for (let [had, left] = [-1, DOWNLOAD_MS]; !end && received > had && left > 0; left -= PAGE_MS) {
      stepPage.signal.throwIfAborted();
      had = received;
      end = await within(PAGE_MS, ended);
    }
    if (!end?.filePath)
      throw new StepBlocked(
        "timeout",
        `The download of ${file} did not come to its end. The browser holds back programs, and files that an https page fetches over http.`,
      );
    await rename(await inWork(end.filePath), path);
  } finally {
    for (const stop of listeners) stop();
  }
}

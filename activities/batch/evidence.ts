import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { cancellationSignal } from "@temporalio/activity";
import type { LogWriter } from "../../store/log-writer.js";
import type { Event } from "../../task/log.js";
import type { Spec } from "../../task/spec.js";
import { allowedHosts, fillSpec } from "../../task/template.js";
import { hardCheck } from "../checks.js";
import type { Desk } from "../step.js";
import { IN_DOUBT } from "../turn/perform.js";

/** What the `run` and `http` checks show of a row's work. `differs`: the app has a record of it, with other values. */
export type Finding = "done" | "absent" | "differs" | "unclear";

/** Added to a row's marks, it makes up a row that nobody has entered. Digits suit names and numbers alike. */
const DECOY = "90817";

/** A save that was cut off on our side may still go through. A slow app gets this long to show it. */
const LATE_SAVE_MS = 30_000;
const POLL_MS = 2000;

/** Such a task changes nothing but ~/work. */
export function isOffline(spec: Spec): boolean {
  return allowedHosts(spec).length === 0;
}

export async function weigh(desk: Desk): Promise<Finding> {
  let finding = await compareWithDecoy(desk);
  if (finding !== "absent" || isOffline(desk.spec)) return finding;
  const limit = (await lastCutOff(desk.log)) + LATE_SAVE_MS;
  while (finding === "absent" && Date.now() < limit) {
    await sleep(POLL_MS, undefined, { signal: cancellationSignal() });
    finding = await compareWithDecoy(desk);
  }
  return finding;
}

/** When the task last lost its desktop or had a call interrupted. */
async function lastCutOff(log: LogWriter): Promise<number> {
  for await (const { event, at } of log.store.entries.backFrom((await log.commit()).head)) {
    if (cutsOff(event)) return Date.parse(at);
  }
  return 0;
}

export function cutsOff(event: Event): boolean {
  if (event.kind !== "results") return event.kind === "lost";
  return event.results.some(({ parts: [said] }) => said?.type === "text" && said.text === IN_DOUBT);
}

/**
 * Runs the checks for a row and for a made-up one. A check that passes for both says nothing about the row. One that
 * fails for both in the same way says that the row is not there, while a record with a wrong value fails differently.
 */
async function compareWithDecoy(desk: Desk): Promise<Finding> {
  const { spec, row } = desk.log.origin;
  const marks = row?.marks ?? [];
  const inputs = Object.fromEntries(marks.map((name) => [name, `${spec.inputs[name]}${DECOY}`]));
  const decoy = { ...desk, spec: fillSpec({ ...spec, inputs: { ...spec.inputs, ...inputs } }) };

  const pairs = [];
  for (const [index, check] of desk.spec.checks.entries()) {
    const twin = decoy.spec.checks[index];
    if ("look" in check || !twin || "look" in twin) continue;
    const own = await hardCheck(desk, check);
    const tells = marks.length > 0 && ("run" in check || !isDeepStrictEqual(check, twin));
    pairs.push({ http: "http" in check, own, other: tells ? await hardCheck(decoy, twin) : undefined });
  }

  if (!pairs.every(({ own }) => own.ran)) return "unclear";
  if (pairs.every(({ own }) => own.passed))
    return pairs.some(({ other }) => other?.passed === false) ? "done" : "unclear";
  if (isOffline(desk.spec)) return "absent";
  // A missing file does not show that a server got nothing.
  const witnesses = pairs.filter(({ http, other }) => http && other);
  if (witnesses.length === 0) return "unclear";
  const plain = (detail = "") => detail.replaceAll(DECOY, "");
  const alike = witnesses.every(
    ({ own, other }) => !own.passed && plain(own.detail) === plain(other?.detail),
  );
  return alike ? "absent" : "differs";
}

// Random kill -9s of every part under running tasks, judged by what the page received, and then power cuts and a full
// disk during a batch. KILLS and CUTS set how many.

import { runChaos, VICTIMS } from "../test/support/chaos.js";
import { runPowerCuts } from "./chaos/power-cuts.js";
import { median, seeded } from "./support/numbers.js";
import { progress, table } from "./support/report.js";

const random = seeded();
const victims = Array.from({ length: Number(process.env.KILLS ?? 200) }, () => random.pick(VICTIMS));
let kills = 0;
const outcome = await runChaos(victims, random.next, (victim) => progress(`kill ${++kills}: ${victim}`));

const faults = {
  "Inputs that arrived twice": outcome.twice,
  "Inputs lost without the model being told": outcome.lostUntold,
  "Inputs that arrived without the model being told": outcome.ranUntold,
  "Tasks that did not succeed": outcome.outcomes.filter((state) => state !== "succeeded"),
  "Requests that the API would refuse": outcome.refusals,
  "Processes and folders left over": outcome.orphans,
};
table(
  `${kills} kills over ${outcome.outcomes.length} tasks and ${outcome.calls} calls. A person was asked ${outcome.asked} times.`,
  ["Fault", "Count"],
  Object.entries(faults).map(([name, found]) => [name, found.length]),
);

const kindOf = ({ victim, inModelCall }: (typeof outcome.resumes)[number]) =>
  victim === "worker" && inModelCall ? "worker, inside a model call" : victim;
table(
  "Seconds from the worker's restart to its first request to the model; for other parts, to the second request after the kill or restart:",
  ["Killed", "Kills", "Median", "Longest"],
  [...new Set(outcome.resumes.map(kindOf))].toSorted().map((kind) => {
    const seconds = outcome.resumes.filter((resume) => kindOf(resume) === kind).map(({ ms }) => ms / 1000);
    return [kind, seconds.length, median(seconds), Math.max(...seconds)];
  }),
);

const power = await runPowerCuts(Number(process.env.CUTS ?? 20), random);
table(
  power.caption,
  ["Fault", "Count"],
  Object.entries(power.faults).map(([name, found]) => [name, found.length]),
);

if ([faults, power.faults].flatMap(Object.values).some((found) => found.length > 0)) {
  console.error(faults, power.faults);
  process.exitCode = 1;
}

import { parse } from "yaml";
import { Target } from "../../task/routine.js";
import type { Desk } from "../executor/desk.js";

export async function perform(desk: Desk, step: object) {
  const { report } = await desk.call("perform", { action: "step", step, key: [] } as never);
  if (report?.obstacle) throw new Error(report.obstacle.detail);
  return report!;
}

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;

/** The targets of an outline, read as YAML. Those of hidden inputs are left out, since only `upload` finds them. */
export function targetsIn(outline: string): Target[] {
  const flow = new RegExp(String.raw`(?:^ *| ; )(\{(?:${QUOTED}|[^"}])*\}+)`, "g");
  return outline
    .split("\n")
    .filter((line) => /^ *\{/.test(line) && !/ file .*hidden/.test(line))
    .flatMap((line) => [...line.matchAll(flow)].map(([, text]) => Target.parse(parse(text!))));
}

/** The targets of an outline that do not match exactly one element. */
export async function faultyTargets(desk: Desk, outline: string) {
  const targets = targetsIn(outline);
  const { shown } = await perform(desk, { do: "read", targets });
  return targets.flatMap((target, at) =>
    shown![at]!.length === 1 ? [] : { target, matches: shown![at]!.length },
  );
}

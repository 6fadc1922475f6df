import { placeholders } from "../../task/template.js";
import type { Desk } from "../step.js";

/** Lets one write of an approved row pass, if it has the row's values. A grant of one number is used only once. */
export async function grantWrite({ log, sandbox }: Desk, number: number): Promise<void> {
  const { spec, row } = log.origin;
  // Only what the goal names is typed, and so can be in the request.
  const typed = placeholders({ ...spec, open: undefined, checks: [] }).inputs.filter((name) =>
    row?.columns.includes(name),
  );
  const { task } = await log.commit();
  await sandbox.grant({
    id: `${task}.${number}`,
    values: Object.fromEntries(typed.map((name) => [name, spec.inputs[name] ?? ""])),
  });
}

// A look-up that finds this row is evidence only if it would not find any row.
import { spreadOf } from "../../routines/spread.js";
import { type Presence, presenceOf } from "../../rows/presence.js";
import type { Table } from "../../task/batch.js";
import type { Hash } from "../../task/log.js";
import { isDate, isNumber } from "../../task/values.js";
import type { Dependencies } from "../context.js";
import { MADE_UP, observeLookUp } from "../observe.js";
import { fenceForTrial } from "./look-up.js";
import { openRow, type RowParams } from "./params.js";
import { loadLearned, withLearned } from "./plan.js";
import { sampleRows } from "./teaching.js";
import { withSteps } from "./with-steps.js";

/** Returns what is wrong with the first part's look-up, for the model. */
export function createProbeLookUp(dependencies: Dependencies) {
  return withSteps<{ params: RowParams; routine: Hash | undefined }, { flaw?: string }>(dependencies, {
    title: () => "Try the look-up on made-up rows",
    describe: ({ flaw }) => flaw ?? "It finds neither a made-up key nor a changed value.",
    ifLost: async (_context, _params, why) => ({ flaw: `The look-up could not be tested. ${why}` }),

    async run(context, driver, { params, routine }) {
      const { batch, table, row } = await openRow(dependencies.store, params);
      const learned = await loadLearned(context.log.store, routine);
      const lookUp = learned?.routine.parts[0]?.lookUp;
      if (!lookUp) return {};
      const { spec, row: origin } = withLearned(context.log.origin, learned);
      const lookFor = async (columns: string[], lines = origin?.lines): Promise<Presence> => {
        const inputs = { ...spec.inputs, ...changed(row.values, columns, table) };
        const key = [
          ...(origin?.key ?? []),
          ...columns.flatMap((name) => (keys.includes(name) && inputs[name]) || []),
        ];
        const subject = { spec: { ...spec, inputs }, row: origin && { ...origin, lines, key } };
        const steps = driver.interpreterFor(subject, {}, fenceForTrial(context));
        return presenceOf(
          await observeLookUp({ subject, steps, aside: true, doubleChecksPasses: false }, lookUp),
        );
      };

      const keys = table.key.length > 0 ? table.key : row.marks;
      // Another column of the key may be a supplier, which the app's filter would not offer.
      const [telling] = spreadOf(table, await sampleRows(batch, table))
        .filter(({ name }) => keys.includes(name) && JSON.stringify(lookUp).includes(name))
        .toSorted((a, b) => a.values.length - b.values.length)
        .reverse();
      const madeUp = keys.length > 0 ? await lookFor(telling ? [telling.name] : keys) : undefined;
      if (madeUp?.kind === "unknown")
        return {
          flaw: `The look-up must say "absent" for a made-up key, and got no answer: ${madeUp.detail}`,
        };
      if (madeUp && madeUp.kind !== "absent")
        return {
          flaw: `The look-up also finds a row with a made-up key. Have its "where" or its "found" tell records apart by ${keys.join(" and ")}.`,
        };

      // A list outside the browser cannot be read. There, the values were read back before the save.
      if (lookUp.found?.image !== undefined) return {};
      const others = table.columns.filter((name) => !keys.includes(name) && table.types[name] !== "file");
      const lines = origin?.lines?.map((line) => changed(line, Object.keys(line), table));
      if ((others.length === 0 && !lines) || (await lookFor(others, lines)).kind !== "present") return {};
      return {
        flaw: `The look-up accepts the record even with changed values. Compare the values that the app shows under "expect".`,
      };
    },
  });
}

/** Other values for these columns, each still of its type. */
function changed(cells: Record<string, string>, columns: string[], { types }: Table): Record<string, string> {
  const other = (name: string, value = "") => {
    if (isDate(value) || types[name] === "date") return value === "2001-02-03" ? "2002-03-04" : "2001-02-03";
    return isNumber(value) ? value.replace(/^-?/, `$&${MADE_UP}`) : value + MADE_UP;
  };
  return Object.fromEntries(columns.map((name) => [name, other(name, cells[name])]));
}

// Without a look-up, only Deskhand's own records keep a row from being entered twice, and those go by its name and key.
import pMap from "p-map";
import { AT_ONCE } from "../../store/batches.js";
import type { Store } from "../../store/store.js";
import { findTwins, fingerprintOf } from "../../tables/fingerprints.js";
import { specOfRow, type Table, type TableRow } from "../../task/batch.js";
import { InputError } from "../../task/errors.js";
import { routineOf } from "../../task/spec.js";
import { allowedHosts, fillSpec } from "../../task/template.js";
import { brief, count } from "../../task/text.js";
import { appOfRow } from "../row/params.js";
import { isForced } from "./earlier.js";

const TWINS_SHOWN = 5;

/** Few enough to be hashed or parsed between two heartbeats. */
const FINGERPRINTS_PER_RECORD = 2000;

/** The scope in which earlier rows can be twins of these. Undefined if the task changes only its own files. */
function scopeOf(table: Table, [first]: TableRow[]): string | undefined {
  const hosts = first && allowedHosts(fillSpec(specOfRow(table, first)));
  return first && hosts?.length ? appOfRow(table, first) || hosts.toSorted().join() : undefined;
}

/** Keeps what later batches need in order to know these rows under another name or key. */
export async function rememberRows(store: Store, id: string, table: Table, rows: TableRow[]): Promise<void> {
  const scope = scopeOf(table, rows);
  if (scope === undefined || table.rules.dryRun) return;
  for (let start = 0; start < rows.length; start += FINGERPRINTS_PER_RECORD) {
    const some = rows.slice(start, start + FINGERPRINTS_PER_RECORD);
    await store(id).rows.addFingerprints(
      scope,
      some.map((row) => fingerprintOf(row, table)),
    );
  }
}

/** Throws an `InputError` where `fresh` rows, which have no record, are likely ones that were entered before. */
export async function refuseTwins(
  store: Store,
  id: string,
  table: Table,
  all: { row: TableRow }[],
  fresh: TableRow[],
): Promise<void> {
  const { spec, rules, key } = table;
  const scope = scopeOf(table, fresh);
  const canLookUp =
    routineOf(spec) !== undefined || spec.checks.some((check) => "http" in check || "lookUp" in check);
  if (scope === undefined || canLookUp || rules.allowTwins) return;

  const { rows: records } = store(id);
  const suspects = new Set(fresh.filter((row) => !isForced(rules, row)));
  // A row that was only ever planned has a fingerprint too, and must not hide its own twin.
  const unrecorded = new Set(fresh.map((row) => row.id));
  const earlier = (await records.fingerprints(scope)).filter((print) => !unrecorded.has(print.id));
  const likely = findTwins(
    all.map(({ row }) => row),
    earlier,
    key.length > 0,
  ).filter(({ row }) => suspects.has(row));
  const entered = await pMap(
    likely,
    async (twin) => {
      const { record } = await records.read(twin.twin, appOfRow(table, twin.row));
      return record && (record.state === "succeeded" || record.inDoubt.length > 0)
        ? [{ ...twin, batch: record.batch }]
        : [];
    },
    AT_ONCE,
  );
  const twins = entered.flat();
  if (twins.length === 0) return;
  const named = twins
    .slice(0, TWINS_SHOWN)
    .map(
      ({ row, batch, differs }) =>
        `row ${row.row} (${brief(row.key, 40)}) in ${batch}${differs ? `, but for its "${differs}"` : ""}`,
    );
  throw new InputError(
    `No row was run, since ${count(twins.length, "row")} may have been entered already under another name, key or spelling: ${named.join("; ")}. ` +
      "Use the same name and --key as then, or add a check. If they are new, --allow-twins goes on.",
  );
}

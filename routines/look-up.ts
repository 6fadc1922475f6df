import type { Compared, ListObservation, Observation, SeenRecord } from "../rows/presence.js";
import type { StepReport } from "../task/page-step.js";
import { type Comparison, describeTarget, type LookUp, type Place, type Target } from "../task/routine.js";
import { extractMatch } from "../task/values.js";
import { StepsStopped } from "./failure.js";
import type { Interpreter } from "./interpreter.js";
import { describeMissing, readingValues } from "./reading.js";
import { typeOf, variablesIn } from "./templates.js";

/** A look-up in a list with more pages than this must search by the key. */
const MAX_PAGES = 500;

const NOT_FOUND_STATUSES = [404, 410];

/** Runs a look-up from a fresh page, and reports what the app shows. It draws no conclusion. */
export async function observe(steps: Interpreter, lookUp: LookUp): Promise<Observation> {
  try {
    for (const step of steps.fromFreshPage(lookUp.steps)) {
      await steps.run([step]);
      if (!("open" in step && NOT_FOUND_STATUSES.includes(steps.status ?? 0))) continue;
      // If the address is the same for every row, a 404 or 410 means that the list has moved, not that the row is
      // absent.
      if (lookUp.table && variablesIn(step.open).length === 0)
        throw steps.stop("broken", `The page of the list was answered with ${steps.status}.`);
      return { of: "list", records: [], complete: true };
    }
    const records = await (lookUp.table ? readList(steps, lookUp, lookUp.table) : readRecord(steps, lookUp));
    return { of: "list", ...records, trouble: steps.latest.trouble };
  } catch (error) {
    if (error instanceof StepsStopped) return { of: "failure", failure: error.failure };
    throw error;
  }
}

type Records = Pick<ListObservation, "records" | "complete">;

async function readList(steps: Interpreter, lookUp: LookUp, table: Target): Promise<Records> {
  const places = [...lookUp.where, ...lookUp.expect, ...Object.values(lookUp.read)];
  const columns = [...new Set(places.flatMap(({ column }) => column ?? []))];
  const [none, next] = [lookUp.none, lookUp.next].map((target) => target && steps.target(target));
  const rows: string[][] = [];
  const earlier = new Set<string>();
  let list: StepReport["list"];

  for (let page = 1; page <= MAX_PAGES && (list?.hasNext ?? true); page++) {
    const step = { do: "list", table: steps.target(table), columns, none, next, turn: page > 1 } as const;
    ({ list } = await steps.noting(page > 1 ? `Read page ${page} of the list` : "Read the list", () =>
      steps.perform(step),
    ));
    // Rows that were seen before are dropped. A list may grow instead of paging, and a record may move to the next
    // page.
    const fresh = (list?.rows ?? []).filter(({ hash }) => !earlier.has(hash));
    for (const { hash } of fresh) earlier.add(hash);
    rows.push(...fresh.map(({ cells }) => cells));
    // Some pagers leave their "next" control enabled on the last page.
    if (page > 1 && fresh.length === 0) list = { rows: [], hasNext: false };
  }

  const onPage = rows.length > 0 ? await valuesOnPage(steps, places) : new Map<Place, string>();
  const recordOf = recordComparer(steps, lookUp);
  const records = rows.map((cells) =>
    recordOf((place) => onPage.get(place) ?? cells[columns.indexOf(place.column ?? "")] ?? ""),
  );
  return { records, complete: list?.hasNext === false && !list.isPartial };
}

async function readRecord(steps: Interpreter, lookUp: LookUp): Promise<Records> {
  const { ready, none, found = {} } = lookUp;
  const nothing = { records: [], complete: true };
  const target = steps.target(found);
  const landmarks = [ready ?? found, ...(none ? [none] : [])].map((sign) => steps.target(sign));

  return steps.noting(`Look for ${describeTarget(target)}`, async () => {
    const { shown: [isReady = [], isNone = []] = [] } = await steps.perform({
      do: "read",
      targets: landmarks,
      any: true,
    });
    if (isReady.length === 0 && isNone.length > 0) return nothing;
    if (isReady.length === 0) throw steps.stop("broken", describeMissing(landmarks));

    if (found.is === undefined) {
      if (!(await steps.perform({ do: "read", targets: [target] })).shown?.[0]?.length) return nothing;
    }
    const state = found.is === undefined ? [] : [{ ...found, is: found.is }];
    const where = [...lookUp.where, ...state];
    const places = [...where, ...lookUp.expect, ...Object.values(lookUp.read)];
    const values = await valuesOnPage(steps, places);
    return {
      records: [recordComparer(steps, { ...lookUp, where })((place) => values.get(place) ?? "")],
      complete: true,
    };
  });
}

/**
 * Reads the places that are targets rather than columns. A missing one reads as empty, since a draft may have no number
 * yet.
 */
async function valuesOnPage(steps: Interpreter, places: Place[]): Promise<Map<Place, string>> {
  const onPage = places.filter(({ column }) => column === undefined);
  if (onPage.length === 0) return new Map();
  const targets = onPage.map((place) => steps.target(place));
  const { shown = [] } = await steps.perform(readingValues(targets));
  const values = targets.map((target, index) => {
    const [first, ...others] = shown[index] ?? [];
    if (others.some(({ value }) => value !== first?.value))
      throw steps.stop("broken", `The page shows ${describeTarget(target)} more than once.`);
    return first?.value;
  });
  // A value that is compared must be on the page. Otherwise a missing record cannot be told from a changed page.
  const lacking = targets.find((_, index) => values[index] === undefined && "is" in (onPage[index] ?? {}));
  if (lacking) throw steps.stop("broken", describeMissing([lacking]));
  return new Map(onPage.map((place, index) => [place, values[index] ?? ""]));
}

/** Returns a function that pairs the values of one record with the row's values. */
function recordComparer(steps: Interpreter, { where, expect, read }: LookUp) {
  const comparing = (comparison: Comparison) => {
    const name = comparison.column ?? describeTarget(steps.target(comparison));
    const wanted = { name, wanted: steps.render(comparison.is), type: typeOf(comparison.is, steps.scope) };
    return (valueAt: (place: Place) => string): Compared => ({
      ...wanted,
      shown: extractMatch(valueAt(comparison), comparison.match),
    });
  };
  const [key, fields] = [where.map(comparing), expect.map(comparing)];
  return (valueAt: (place: Place) => string): SeenRecord => ({
    key: key.map((compare) => compare(valueAt)),
    fields: fields.map((compare) => compare(valueAt)),
    read: Object.fromEntries(
      Object.entries(read).map(([name, place]) => [name, extractMatch(valueAt(place), place.match)]),
    ),
  });
}

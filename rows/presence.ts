// Concludes whether a row is in the app from what look-ups and checks have observed. No other file decides this.
import type { StepFailure } from "../routines/failure.js";
import type { FailedRequest } from "../task/page-step.js";
import { brief } from "../task/text.js";
import { plainText, sameValue, type ValueType } from "../task/values.js";

export type Presence = { detail: string } & (
  | {
      kind: "present";
      read: Record<string, string>;
      /** The app has the row, but a check on ~/work does not pass. */
      lacksFiles?: boolean;
    }
  | { kind: "absent" | "differs" | "several" }
  /** `inconclusive`: the task has no check that tells this row from another, so asking again is of no use. */
  | { kind: "unknown"; cause: StepFailure["cause"] | "inconclusive"; isCheckInvalid?: boolean }
);

/** A value that the app's record shows, paired with the value that the row wants. */
export interface Compared {
  name: string;
  shown: string;
  wanted: string;
  type: ValueType;
}

export interface SeenRecord {
  key: Compared[];
  fields: Compared[];
  read: Record<string, string>;
}

export interface ListObservation {
  of: "list";
  records: SeenRecord[];
  /** The list was read to its end. */
  complete: boolean;
  trouble?: FailedRequest | undefined;
}

/** How a `run` or an `http` check came out. */
export type CheckOutcome = { detail: string } & (
  | { kind: "passed"; records: number }
  /** `missing` has the required texts that the closest record in the answer does not contain. */
  | { kind: "lacks"; missing: string[] }
  | { kind: "not_found" | "signed_out" | "unavailable" | "invalid" }
);

export type CheckObservation =
  | { check: "lookUp"; observation: Observation }
  | {
      check: "run" | "http";
      own: CheckOutcome;
      /** The check's outcome for a made-up key that nobody has entered. Absent if the check does not use the key. */
      madeUp?: CheckOutcome | undefined;
      /** Whether the check depends on the row's key. */
      usesKey: boolean;
      /**
       * Among the texts that the check looks for, those that contain the row's key, and those that contain any of its
       * values.
       */
      keyTexts: string[];
      rowTexts: string[];
    };

interface ChecksObservation {
  of: "checks";
  checks: CheckObservation[];
  /** The task can change nothing but ~/work. */
  offline: boolean;
  /**
   * The checks have reported this row as absent before. Like failing for a made-up key, that shows that they can fail.
   */
  wasAbsent: boolean;
}

export type Observation = ListObservation | ChecksObservation | { of: "failure"; failure: StepFailure };

export function presenceOf(observation: Observation): Presence {
  switch (observation.of) {
    case "failure":
      return { kind: "unknown", ...observation.failure };
    case "list":
      return presenceInList(observation);
    case "checks":
      return presenceByChecks(observation);
  }
}

function presenceInList({ records, complete, trouble }: ListObservation): Presence {
  const [record, ...others] = records.filter(({ key }) => key.every(isSameKey));
  const wrong = record?.fields.filter(({ shown, wanted, type }) => !sameValue(shown, wanted, type)) ?? [];
  if (others.length > 0)
    return { kind: "several", detail: `The app has ${others.length + 1} records with this key.` };
  if (record && wrong.length === 0)
    return { kind: "present", read: record.read, detail: "The look-up finds it." };
  // A matching record counts even after a failed request, but a missing or wrong one may be due to that failure.
  if (trouble) return { kind: "unknown", ...trouble };
  if (record)
    return { kind: "differs", detail: `The app's record differs: ${wrong.map(describeWrong).join("; ")}.` };
  if (complete) return { kind: "absent", detail: "The look-up does not find it." };
  return {
    kind: "unknown",
    cause: "broken",
    detail: "The list is too long to read to its end. Have the look-up search for the key.",
  };
}

/** The keys `1.10` and `1.1` are different, unless their column's type is number. */
function isSameKey({ shown, wanted, type }: Compared): boolean {
  return type === "text" ? plainText(shown) === plainText(wanted) : sameValue(shown, wanted, type);
}

function describeWrong({ name, shown, wanted }: Compared): string {
  return `${name} is ${JSON.stringify(brief(shown, 200))}, not ${JSON.stringify(brief(wanted, 200))}`;
}

/**
 * What one check says about the row. `passes` and `fails` are for checks that cannot tell this row from another, or
 * that only concern files.
 */
type Finding = Presence | { kind: "passes" | "fails"; detail: string; isFile: boolean };

function presenceByChecks({ checks, offline, wasAbsent }: ChecksObservation): Presence {
  const findings = checks.map((check) => findingOf(check, offline, wasAbsent));
  const first = (kind: Finding["kind"]) => findings.find((finding) => finding.kind === kind);
  const unanswered = findings.find(
    (finding) => finding.kind === "unknown" && finding.cause !== "inconclusive",
  );
  const decisive = unanswered ?? first("several") ?? first("differs") ?? first("unknown") ?? first("absent");
  if (decisive && !("isFile" in decisive)) return decisive;

  const present = findings.filter((finding) => finding.kind === "present");
  const failing = findings.filter((finding) => finding.kind === "fails");
  if (!present[0] || failing.some((finding) => "isFile" in finding && !finding.isFile))
    return {
      kind: "unknown",
      cause: "inconclusive",
      detail: "No check tells whether this row is in the app.",
    };
  const read = Object.assign({}, ...present.map((finding) => finding.read));
  return { kind: "present", read, lacksFiles: failing.length > 0, detail: "Its checks find the record." };
}

function findingOf(observed: CheckObservation, offline: boolean, wasAbsent: boolean): Finding {
  if (observed.check === "lookUp") return presenceOf(observed.observation);
  const { check, own, madeUp, usesKey, keyTexts, rowTexts } = observed;
  const { detail } = own;
  const isFile = check === "run";
  for (const outcome of [own, madeUp]) {
    if (outcome?.kind === "unavailable")
      return { kind: "unknown", cause: "unavailable", detail: outcome.detail };
  }
  if (own.kind === "signed_out") return { kind: "unknown", cause: "signed_out", detail };
  if (own.kind === "invalid") return { kind: "unknown", cause: "inconclusive", isCheckInvalid: true, detail };

  if (own.kind === "passed") {
    // Any failure for the made-up key counts, since many apps answer for a missing record with a redirect or with 403.
    if (!usesKey || !(wasAbsent || (madeUp && madeUp.kind !== "passed")))
      return { kind: "passes", detail, isFile };
    if (own.records > 1 && keyTexts.length > 0)
      return { kind: "several", detail: `The app has ${own.records} records with this row's values.` };
    return { kind: "present", read: {}, detail };
  }
  // A failed check means absent for an offline row. For any other, a missing file does not show that the server got
  // nothing.
  if (offline) return { kind: "absent", detail };
  if (isFile || !usesKey) return { kind: "fails", detail, isFile };
  if (own.kind !== "lacks" || own.missing.some((text) => keyTexts.includes(text)))
    return { kind: "absent", detail };

  const failsLikeMadeUpRow = madeUp?.kind === "lacks" && madeUp.missing.length === own.missing.length;
  // If the record lacks only fixed words, such as "Posted", it is not wrong. The work on it is still to be done.
  const hasWrongValue = own.missing.some((text) => rowTexts.includes(text));
  if (failsLikeMadeUpRow || !hasWrongValue) return { kind: "absent", detail };
  return { kind: "differs", detail: `The app's record differs: ${detail}` };
}

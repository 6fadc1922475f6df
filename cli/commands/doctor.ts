import type { Settings } from "../../settings/settings.js";
import { InputError } from "../../task/errors.js";
import { examine, type Finding } from "../install/examine.js";
import type { TrialOptions } from "../live/trial.js";
import { type Output, print, table } from "../terminal.js";

const MARKS = { ok: "✓", note: "!", fault: "✗" };

const NOT_TRIED: Finding = {
  subject: "task",
  verdict: "note",
  detail: "not run: mend the faults above first",
};

interface DoctorOptions extends Output, TrialOptions {
  live?: boolean;
  url?: string[];
}

export async function doctor(settings: Settings, options: DoctorOptions): Promise<number> {
  const { live, model, usd, url: urls = [] } = options;
  if (!urls.every((url) => /^https?:\/\//i.test(url) && URL.canParse(url)))
    throw new InputError("--url takes an http or https URL.");
  if (!live && (model ?? usd) !== undefined) throw new InputError("--model and --usd go with --live.");
  const trial = live && (await import("../live/trial.js")).planTrial(settings, options);
  const findings = await examine(settings, urls);
  if (trial) findings.push(...(isWell(findings) ? await trial() : [NOT_TRIED]));
  const ok = isWell(findings);
  const rows = findings.map(({ verdict, subject, detail }) => [`${MARKS[verdict]} ${subject}`, detail]);
  print(options, { ok, findings }, table(rows));
  return ok ? 0 : 1;
}

function isWell(findings: Finding[]): boolean {
  return findings.every(({ verdict }) => verdict !== "fault");
}

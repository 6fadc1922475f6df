import { z } from "zod";
import { appNames } from "./apps.js";
import { InputError } from "./errors.js";
import { partsOfRule, patternsOverlap } from "./hosts.js";
import { faultInChord } from "./keys.js";
import { mistakeIn } from "./mistakes.js";
import { Spec } from "./spec.js";
import { allowedHosts, fillSpec, isUrl, placeholders, variableOf } from "./template.js";

/** Far above any real task, and far below Temporal's limit on a payload. */
const MAX_SPEC_LENGTH = 256_000;

/** Parses a task as people write it. `inputs` override the task's own. Throws an `InputError` for the first mistake. */
export function parseSpec(task: unknown, inputs: Record<string, string> = {}): Spec {
  const fields = parseFields(task);
  const spec = { ...fields, inputs: { ...fields.inputs, ...inputs } };
  // `open` may name a file as `files` does, by its path on the host.
  const tail = spec.open?.replace(/^(\.\.?\/|\/)+/, "");
  const opened = tail && spec.files.find((file) => `/${file}`.endsWith(`/${tail}`));
  if (opened) spec.open = workName(opened);
  const problem = findContradiction(spec);
  if (problem) throw new InputError(problem);
  return spec;
}

/** Checks each field by itself, for a task whose inputs are still to come. A field left empty counts as absent. */
export function parseFields(task: unknown): Spec {
  const fields = z.record(z.string(), z.unknown()).safeParse(task);
  if (!fields.success) throw new InputError('A task is a set of fields, such as "goal: Enter the invoice".');
  // `$schema` is how a JSON file tells an editor what it is.
  const { $schema: _, ...written } = fields.data;
  const filled = Object.fromEntries(
    Object.entries(written).filter(([name, value]) => value !== null || !Object.hasOwn(Spec.shape, name)),
  );
  const parsed = Spec.safeParse(filled, { reportInput: true });
  if (!parsed.success) throw new InputError(mistakeIn(Spec, "task", parsed.error.issues).message);
  return parsed.data;
}

/** The name that a file of `files` has in ~/work. */
export function workName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}

function findContradiction(spec: Spec): string | undefined {
  if (JSON.stringify(spec).length > MAX_SPEC_LENGTH) {
    return `The task is over ${MAX_SPEC_LENGTH} characters. Put long data in a file and list it under "files".`;
  }
  const used = placeholders(spec);
  const input = used.inputs.find((name) => !Object.hasOwn(spec.inputs, name));
  if (input)
    return `The task uses {{${input}}}, which has no value. Pass --input ${input}=… or add it to "inputs".`;
  const secret = used.secrets.find((name) => !spec.secrets.includes(name));
  if (secret) return `The task uses {{secret:${secret}}}. Add "${secret}" to "secrets".`;
  if (spec.secrets.length > 0 && spec.tools.includes("bash")) {
    return "A task cannot have both secrets and bash, since a shell could read what is typed. Remove one.";
  }

  const ambiguous = ambiguousVariable(spec);
  if (ambiguous) return ambiguous;

  const { actions } = spec.approve;
  const keys =
    actions === "all" ? [] : actions.filter(({ action }) => action === "key" || action === "hold_key");
  const fault = keys.map(({ text }) => text && faultInChord(text)).find(Boolean);
  if (fault) return `A rule in "approve.actions" could never apply. ${fault}`;

  const { open, checks, files } = fillSpec(spec);
  const names = files.map(workName);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) return `Two of "files" are named ${twice}, and would be one file in ~/work. Rename one.`;
  const apps = appNames(spec.apps);
  if (open && !isUrl(open) && ![...apps, ...names].includes(open.split("/")[0] ?? "")) {
    return `"open" is ${open}, which is no http(s) URL, none of "files" and none of ${apps.join(", ")}. A worker's own app must be under "apps".`;
  }
  const uselessRule =
    spec.approve.requests === "writes"
      ? undefined
      : spec.approve.requests.find((rule) => holdsNothing(rule, spec));
  if (uselessRule) {
    return `The rule "${uselessRule}" would hold nothing, since the task cannot reach its host. Mend its spelling, or add the host to "allow".`;
  }
  const check = checks.find((check) => "http" in check && !isUrl(check.http));
  return check && `The check ${JSON.stringify(check)} needs an http(s) URL.`;
}

/** Inputs that differ only in case, punctuation or letters outside ASCII share a variable, and a check would get either. */
function ambiguousVariable({ checks, inputs }: Spec): string | undefined {
  const read = checks.flatMap((check) => ("run" in check && check.run.match(/\bINPUT_\w*/g)) || []);
  for (const variable of read) {
    const [one, other] = Object.keys(inputs).filter((name) => variableOf(name) === variable);
    if (other)
      return `The inputs "${one}" and "${other}" are both $${variable}, which a check reads. Rename one.`;
  }
  return undefined;
}

/** Whether a rule's host is unreachable. A rule with a misspelt host would silently let every write through. */
function holdsNothing(rule: string, spec: Spec): boolean {
  const { host } = partsOfRule(rule);
  return !allowedHosts(fillSpec(spec)).some((allowed) => patternsOverlap(allowed, host));
}

/** Inputs as a command line or a form gives them. */
export function inputsFrom(pairs: string[] = []): Record<string, string> {
  const wrong = pairs.find((pair) => !/^[^=]+=/.test(pair));
  if (wrong !== undefined)
    throw new InputError(`An input is written as NAME=VALUE, not ${JSON.stringify(wrong)}.`);
  return Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2)));
}

import { type App, appNames, isRemote } from "./apps.js";
import { hostOf } from "./hosts.js";
import { urlsOf } from "./routine.js";
import { type Check, routineOf, type Spec } from "./spec.js";

const PLACEHOLDER = /\{\{\s*([^{}]+?)\s*\}\}/g;
const SECRET = "secret:";

type Inputs = Spec["inputs"];

function fill(template: string, inputs: Inputs, encode = (value: string, _at: number) => value): string {
  return template.replace(PLACEHOLDER, (placeholder, name: string, at: number) => {
    const value = Object.hasOwn(inputs, name) ? inputs[name] : undefined;
    return value === undefined ? placeholder : encode(value, at);
  });
}

/** Values are URL-encoded, unless a value begins the template and so is itself the URL or a file's name. */
function fillUrl(template: string, inputs: Inputs): string {
  const literal = (at: number) => at === 0 || !/^(https?:|\{\{)/i.test(template);
  return fill(template, inputs, (value, at) =>
    literal(at) ? value : encodeURIComponent(value.toWellFormed()),
  );
}

function fillCheck(check: Check, inputs: Inputs): Check {
  if ("look" in check) return { look: fill(check.look, inputs) };
  if ("http" in check) {
    return { http: fillUrl(check.http, inputs), contains: check.contains.map((text) => fill(text, inputs)) };
  }
  // A command is never templated, so that no value can become shell code. A look-up is filled in as it runs.
  return check;
}

/** The task with its inputs in place of their `{{placeholders}}`. The placeholders of secrets stay. */
export function fillSpec(spec: Spec): Spec {
  return {
    ...spec,
    goal: fill(spec.goal, spec.inputs),
    open: spec.open && fillUrl(spec.open, spec.inputs),
    checks: spec.checks.map((check) => fillCheck(check, spec.inputs)),
  };
}

/** The names of the inputs and of the secrets that a task's templates use. */
export function placeholders(spec: Spec): { inputs: string[]; secrets: string[] } {
  const checks = spec.checks.flatMap((check) =>
    "look" in check ? [check.look] : "http" in check ? [check.http, ...check.contains] : [],
  );
  const found = [spec.goal, spec.open ?? "", ...checks].flatMap((text) => [...text.matchAll(PLACEHOLDER)]);
  const names = [...new Set(found.map(([, name = ""]) => name))];
  return {
    inputs: names.filter((name) => !name.startsWith(SECRET)),
    secrets: names.filter((name) => name.startsWith(SECRET)).map((name) => name.slice(SECRET.length)),
  };
}

/** How a `run` check gets an input: `due date` is `$INPUT_DUE_DATE`. */
export function variableOf(input: string): string {
  return `INPUT_${input.toUpperCase().replace(/\W/g, "_")}`;
}

export function inputVariables(inputs: Inputs): Record<string, string> {
  return Object.fromEntries(Object.entries(inputs).map(([name, value]) => [variableOf(name), value]));
}

export function isUrl(target: string): boolean {
  return /^https?:\/\//i.test(target) && URL.canParse(target);
}

/** The origin of a URL's template, or undefined if the origin contains a placeholder. */
export function literalOrigin(template: string): URL | undefined {
  const [origin = ""] = /^https?:\/\/[^/?#{}]+(?=[/?#]|$)/i.exec(template) ?? [];
  return URL.parse(origin) ?? undefined;
}

function routineHosts(spec: Spec): string[] {
  const routine = routineOf(spec);
  return (routine ? urlsOf(routine) : []).flatMap((url) => literalOrigin(url)?.href ?? []).map(hostOf);
}

/** What a task may reach, once its inputs are filled in. One that names no host itself has those of its routine. */
export function allowedHosts(spec: Spec): string[] {
  const { allow, open } = spec;
  const named = open && isUrl(open) ? [...allow, hostOf(open)] : allow;
  return named.length > 0 ? named : [...new Set(routineHosts(spec))];
}

/** Whether a task can change nothing but ~/work. An app that is not in `listed` is assumed to be remote. */
export function isOffline(spec: Spec, listed: App[]): boolean {
  const local = appNames(listed.filter((app) => !isRemote(app)).map(({ name }) => name));
  return allowedHosts(spec).length === 0 && (spec.apps ?? []).every((name) => local.includes(name));
}

/**
 * The host or the listed app that a filled-in task works in, or "" if the task names none. Rows are remembered for each
 * app. `allow` is ignored, so that adding a host there does not make every row look new.
 */
export function appOf(spec: Spec): string {
  const listed = (spec.apps ?? []).filter((name) => !appNames().includes(name));
  if (spec.open && listed.includes(spec.open)) return spec.open;
  const addresses = [
    spec.open,
    ...spec.checks.map((check) => ("http" in check ? check.http : undefined)),
    /https?:\/\/[\w.:[\]-]*[\w\]]/i.exec(spec.goal)?.[0],
  ];
  const address = addresses.find((each) => each !== undefined && isUrl(each));
  return routineHosts(spec)[0] ?? (address ? hostOf(address) : (listed[0] ?? ""));
}

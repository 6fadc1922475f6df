import { type Context, defaultOperators, filters, Liquid, type LiquidOptions } from "liquidjs";
import type { Span } from "../task/page-step.js";
import type { Target } from "../task/routine.js";
import { isDate, isNumber, plainText, type ValueType } from "../task/values.js";

/** What a routine's templates can name. */
export interface Scope {
  /** A row's cells, the inputs that all rows share, and what steps have read. */
  values: Record<string, string>;
  lines: Record<string, string>[];
  /** The current line, inside `each`. */
  line?: Record<string, string>;
  types: Record<string, ValueType>;
}

const SECRET = /(\{\{\s*secret:[^{}]*\}\})/;

const COMPARISONS = ["==", "!=", "<", ">", "<=", ">="] as const;

/** Numbers are kept as text, so that `1250.50` is typed with its zero. They are still compared as numbers. */
function comparingNumbers(operator: (typeof COMPARISONS)[number]) {
  const compare = defaultOperators[operator];
  return (left: unknown, right: unknown, context: Context): boolean | Generator<unknown, boolean> => {
    const texts = [left, right].map((value) => (typeof value === "number" ? String(value) : value));
    const numbers = texts.filter((text) => typeof text === "string").filter(isNumber);
    const operands = numbers.length === 2 ? asIntegers(numbers) : [left, right];
    return compare ? Reflect.apply(compare, undefined, [...operands, context]) : false;
  };
}

/**
 * Scales the numbers to integers with the same number of places. As doubles, two long account numbers could compare
 * equal.
 */
function asIntegers(numbers: string[]): bigint[] {
  const parts = numbers.map((number) => number.split("."));
  const places = Math.max(...parts.map(([, fraction = ""]) => fraction.length));
  return parts.map(([whole = "", fraction = ""]) => BigInt(whole + fraction.padEnd(places, "0")));
}

function createEngine(outputEscape?: (value: unknown) => string): Liquid {
  const options: LiquidOptions = {
    strictVariables: true,
    strictFilters: true,
    // An empty cell is false in a condition.
    jsTruthy: true,
    timezoneOffset: 0,
    locale: "en-US",
    // Without files, `include` has nothing to read.
    templates: {},
    renderLimit: 1000,
    memoryLimit: 10_000_000,
    operators: {
      ...defaultOperators,
      ...Object.fromEntries(COMPARISONS.map((one) => [one, comparingNumbers(one)])),
    },
    outputEscape,
  };
  const liquid = new Liquid(options);
  // Liquid's own filter encodes a space as +, which in a path means a plus sign.
  liquid.registerFilter("url_encode", { raw: true, handler: encodeForUrl });
  liquid.registerFilter("date", function (value: unknown, format: unknown) {
    if (value === "") return "";
    // Liquid would take 03/12/2026 for the twelfth of March.
    if (typeof value !== "string" || !isDate(value) || typeof filters.date !== "function")
      throw new Error(`${JSON.stringify(value)} is not a date, so give its column the type date`);
    return filters.date.call(this, value, format);
  });
  return liquid;
}

function encodeForUrl(value: unknown): string {
  return encodeURIComponent(String(value).toWellFormed());
}

/**
 * One engine for each kind of escaping, so that a value cannot break out of its part of a URL or its string in a
 * selector.
 */
const ENGINES = {
  text: createEngine(),
  url: createEngine(encodeForUrl),
  css: createEngine((value) =>
    String(value).replace(/[^\w\u0080-\uffff-]/g, (sign) => `\\${sign.charCodeAt(0).toString(16)} `),
  ),
};

/** Renders each value as JSON between two NULs, to find its position. JSON escapes any NUL in the value itself. */
const MARKING_ENGINE = createEngine((value) => `\0${JSON.stringify(String(value))}\0`);

function contextOf({ values, lines, line }: Scope): object {
  return { ...values, ...(lines.length > 0 && { lines }), line };
}

/** Fills in a template. Throws if it names an unknown variable. */
export function render(template: string, scope: Scope, into: keyof typeof ENGINES = "text"): string {
  if (!/\{[{%]/.test(template)) return template;
  // A value at the start of a URL is the address itself, so it is not encoded.
  const [, address = "", rest = ""] = (into === "url" && /^(\{\{[^{}]*\}\})(.*)$/s.exec(template)) || [
    "",
    "",
    template,
  ];
  const context = contextOf(scope);
  return (
    String(ENGINES.text.parseAndRenderSync(address, context)) +
    String(ENGINES[into].parseAndRenderSync(rest, context))
  );
}

/** Renders a text that is to be typed, and says where its values are. One that went through `raw` is not counted. */
export function renderTyped(template: string, scope: Scope): { text: string; values: Span[] } {
  const text = render(template, scope);
  const values: Span[] = [];
  let rebuilt = "";
  const marked =
    text === template ? text : String(MARKING_ENGINE.parseAndRenderSync(template, contextOf(scope)));
  for (const [index, piece] of marked.split("\0").entries()) {
    const start = rebuilt.length;
    rebuilt += index % 2 === 0 ? piece : unquoted(piece);
    if (index % 2 === 1) values.push([start, rebuilt.length]);
  }
  // A filter on captured text can corrupt the NUL markers. Then the whole text counts as one value.
  return { text, values: rebuilt === text ? values : [[0, text.length]] };
}

function unquoted(json: string): string {
  try {
    return String(JSON.parse(json));
  } catch {
    return json;
  }
}

export function renderTarget(target: Target, scope: Scope): Target {
  const { role, name, label, text, near, css, within, image, side } = target;
  if (image !== undefined) return { image, name, side };
  const named = Object.entries({ role, name, label, text, near }).flatMap(([field, template]) =>
    template === undefined ? [] : [[field, plainText(render(template, scope))]],
  );
  return {
    ...Object.fromEntries(named),
    css: css && render(css, scope, "css"),
    within: within && renderTarget(within, scope),
  };
}

export function hasSecret(template: string): boolean {
  return SECRET.test(template);
}

export function secretsIn(template: string): string[] {
  return piecesOf(template).secrets.map((secret) => secret.replace(/^\{\{\s*secret:\s*|\s*\}\}$/g, ""));
}

/** Fills in all but `{{secret:name}}`, which the guard fills in as it types. */
export function renderAroundSecrets(template: string, scope: Scope): string {
  const { texts, secrets } = piecesOf(template);
  const rendered = texts.map((text) => render(text, scope));
  if (hasSecret(rendered.join(""))) throw new Error("a value names a secret");
  return rendered.map((text, index) => text + (secrets[index] ?? "")).join("");
}

function piecesOf(template: string): { texts: string[]; secrets: string[] } {
  // Splitting on a group puts the secrets at the odd places.
  const pieces = template.split(SECRET);
  return {
    texts: pieces.filter((_, index) => index % 2 === 0),
    secrets: pieces.filter((_, index) => index % 2 === 1),
  };
}

export function conditionTemplate(condition: string): string {
  return `{% if ${condition.replace(/^\{\{(.*)\}\}$/s, "$1")} %}true{% endif %}`;
}

/** The variables of a template, each as its path, such as `["line", "amount"]`. Throws where it is not valid Liquid. */
export function variablesIn(template: string): string[][] {
  return piecesOf(template).texts.flatMap((text) =>
    ENGINES.text.globalVariableSegmentsSync(text).map((path) => path.map(String)),
  );
}

/** A template that is a single column has that column's type, except that a date formatted by a filter is text. */
export function typeOf(template: string, { types }: Scope): ValueType {
  const [, name = "", filter] = /^\s*\{\{\s*(?:line\.)?([\w-]+)\s*(\|[^{}]*)?\}\}\s*$/.exec(template) ?? [];
  const type = Object.hasOwn(types, name) ? types[name] : undefined;
  return type === "number" || (type === "date" && !filter) ? type : "text";
}

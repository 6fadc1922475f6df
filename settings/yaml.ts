import { readFileSync, statSync } from "node:fs";
import {
  type Document,
  type ErrorCode,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  LineCounter,
  parse,
  parseDocument,
  visit,
} from "yaml";
import { InputError, messageOf } from "../task/errors.js";

/** Room for the longest task in any script. The parser needs hundreds of times a file's size in memory. */
const MAX_KILOBYTES = 768;

const QUOTE = "Put a value with special characters in single quotes.";
const INDENT = "Indent the entries of one list or block alike";

/**
 * Our own explanation for each error code, since the parser's messages quote the file. Any other code comes from a
 * value that needs quotes.
 */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "It is indented with a tab. Use spaces.",
  BAD_INDENT: `${INDENT}, and close each bracket.`,
  BLOCK_AS_IMPLICIT_KEY: `${INDENT}, and put a value that contains ": " in single quotes.`,
  MULTILINE_IMPLICIT_KEY: `A key lacks the ": " after it. ${INDENT}.`,
  MISSING_CHAR: `A closing quotation mark or bracket, a comma, a "- " or a key's ": " is missing. ${INDENT}.`,
  BAD_DQ_ESCAPE: "A backslash in double quotes begins an escape. Put the value in single quotes.",
  MULTIPLE_DOCS: 'A second document begins there. Remove the "---".',
  RESOURCE_EXHAUSTION: "It is nested too deeply.",
};

/**
 * Reads a YAML or JSON file; under `failsafe` every scalar stays text, as do those below the keys named in
 * `verbatim`. An error gives a line number and no more, since the parser's own message quotes the file,
 * which may hold secrets.
 */
export function readYaml(file: string, schema: "core" | "failsafe", verbatim: string[] = []): unknown {
  return read(file, schema, (keys) => verbatim.some((key) => keys.includes(key))).value;
}

/**
 * Reads a file with every scalar kept as the text that was written. Also returns functions that find a line for an
 * error.
 */
export function readYamlWithLines(file: string) {
  const { value, document, lineCounter } = read(file, "core", () => true);
  const lineOfNode = (node: unknown) => lineCounter.linePos(isNode(node) ? (node.range?.[0] ?? 0) : 0).line;
  return {
    value,
    /** The line of the value at a path, or of its nearest ancestor that exists. */
    lineAt: (path: PropertyKey[]) => lineOfNode(nodeAt(document, document.contents, path)),
    /** The line of the first scalar with this text. */
    lineOf(text: string): number {
      let found: unknown;
      visit(document, {
        Scalar(place, scalar) {
          if (place !== "key" && String(scalar.value).trim() === text.trim()) found ??= scalar;
        },
      });
      return lineOfNode(found);
    },
  };
}

/** Reads text that holds no secret, so that an error can quote it. Every scalar is text as it was written. */
export function parseVerbatimYaml(text: string): unknown {
  try {
    return parse(text, { schema: "failsafe", logLevel: "error" });
  } catch (error) {
    throw new InputError(`That is not valid YAML: ${messageOf(error).slice(0, 500)}`);
  }
}

function nodeAt(document: Document, node: unknown, [key, ...rest]: PropertyKey[]): unknown {
  const own = isAlias(node) ? node.resolve(document) : node;
  const pair = isMap(own)
    ? own.items.find((item) => isScalar(item.key) && item.key.value === key)
    : undefined;
  if (pair && rest.length === 0) return pair.key;
  const inner: unknown = key !== undefined && isCollection(own) ? own.get(key, true) : undefined;
  return inner ? nodeAt(document, inner, rest) : own;
}

function read(file: string, schema: "core" | "failsafe", staysText: (keys: unknown[]) => boolean) {
  const lineCounter = new LineCounter();
  // We check for repeated keys ourselves, since the parser's own check takes quadratic time.
  const options = {
    schema,
    logLevel: "error",
    lineCounter,
    uniqueKeys: false,
    prettyErrors: false,
  } as const;
  const document = parseDocument(readText(file), options);
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  const invalid = (where: string, cause = QUOTE) =>
    new InputError(`${file} is not valid YAML${where}. ${cause}`);
  // A warning counts too: in `value: !abc` the password would be dropped as an unknown tag.
  const faults = [...document.errors, ...document.warnings];
  // A tab is reported first, since it also causes an error on the line above it.
  const fault = faults.find(({ code }) => code === "TAB_AS_INDENT") ?? faults[0];
  if (fault) throw invalid(` at line ${lineAt(fault.pos[0])}`, CAUSES[fault.code]);
  visit(document, {
    Map(_, { items }) {
      const lines = new Map<string, number>();
      for (const key of items.map((item) => item.key).filter(isScalar)) {
        const [first, line] = [lines.get(String(key.value)), lineAt(key.range?.[0])];
        if (first)
          throw invalid(` at line ${line}`, `It repeats the key of line ${first}. Remove one of them.`);
        lines.set(String(key.value), line);
      }
    },
    Scalar(_, scalar, path) {
      // An anchor is refused, since the password `&abc d` would otherwise be read as `d`.
      if (schema === "failsafe" && scalar.anchor) throw invalid(": a value begins with &");
      const keys = path.filter(isPair).map(({ key }) => isScalar(key) && key.source);
      if (staysText(keys)) scalar.value = scalar.source;
    },
  });
  try {
    const value: unknown = document.toJS();
    return { value, document, lineCounter };
  } catch {
    throw invalid(": a value begins with *");
  }
}

function readText(file: string): string {
  try {
    if (statSync(file).size <= MAX_KILOBYTES * 1024) return readFileSync(file, "utf8");
  } catch (error) {
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`);
  }
  throw new InputError(
    `${file} is over the limit of ${MAX_KILOBYTES} kB. Put long data in a file of its own.`,
  );
}

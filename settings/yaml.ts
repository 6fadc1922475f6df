import { readFileSync } from "node:fs";
import {
  type Document,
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

/**
 * Reads a YAML or JSON file; under `failsafe` every scalar stays text, as do those below the keys named in
 * `verbatim`. An error gives a line number and no more, since the parser's own message quotes the file,
 * which may hold secrets.
 */
export function readYaml(file: string, schema: "core" | "failsafe", verbatim: string[] = []): unknown {
  return read(file, schema, (keys) => verbatim.some((key) => keys.includes(key))).value;
}

/** Reads a file in which every scalar is text as it was written, with ways to find a line for an error. */
export function readYamlWithLines(file: string) {
  const { value, document, lineCounter } = read(file, "core", () => true);
  const lineOfNode = (node: unknown) => lineCounter.linePos(isNode(node) ? (node.range?.[0] ?? 0) : 0).line;
  return {
    value,
    /** Of the value at a path, or of the nearest above it that exists. */
    lineAt: (path: PropertyKey[]) => lineOfNode(nodeAt(document, document.contents, path)),
    /** Of the first scalar with this text. */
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
  const document = parseDocument(readText(file), { schema, logLevel: "silent", lineCounter });
  // A warning counts too: in `value: !abc` the password would be dropped as an unknown tag.
  const [fault] = [...document.errors, ...document.warnings];
  const invalid = (where: string) =>
    new InputError(
      `${file} is not valid YAML${where}. Put a value with special characters in single quotes.`,
    );
  if (fault) throw invalid(` at line ${fault.linePos?.[0].line}`);
  visit(document, {
    Scalar(_, scalar, path) {
      // Of the password `&abc d`, only `d` would be left.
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
    return readFileSync(file, "utf8");
  } catch (error) {
    throw new InputError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

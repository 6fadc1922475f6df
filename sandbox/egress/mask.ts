import type { TOTP } from "otpauth";
import type { Secret } from "../../task/secret.js";
import { parseTotp } from "../guard/totp.js";

/** What a character turns into in HTML, in JSON, in CSV or in a form, besides its number. */
const ESCAPES: Record<string, string[]> = {
  " ": ["+"],
  '"': ["&quot;", '\\"', '""'],
  "'": ["&apos;", "\\'"],
  "&": ["&amp;"],
  "<": ["&lt;"],
  ">": ["&gt;"],
  "/": ["\\/"],
  "\t": ["\\t"],
  "\r": ["\\r"],
  "\n": ["\\n", "\r\n"],
};

/** A shorter piece of base64 or hex would turn up in ordinary text by chance. */
const SHORTEST_ENCODING = 6;

/** Servers accept a one-time code for a step or two after its own. An older one opens nothing. */
const CODE_STEPS = [-4, -3, -2, -1, 0, 1];

export type Mask = (text: string) => string;

/** Replaces each secret, raw or encoded, by its placeholder `{{secret:name}}`. Masking twice is harmless. */
export function createMask(secrets: readonly Pick<Secret, "name" | "value" | "totp">[]): Mask {
  const lasting = secrets.flatMap(({ name, value }) =>
    [literal(placeholder(name)), anySpelling(value), ...encodings(value)].map((source) => ({
      name,
      pattern: new RegExp(source, "gi"),
    })),
  );
  const passing = secrets.flatMap(({ name, value, totp }) => {
    const generator = totp ? parseTotp(value) : undefined;
    return generator ? [{ name, pattern: recentCodes(generator) }] : [];
  });
  return (text) => {
    const forms = [...lasting, ...passing.map(({ name, pattern }) => ({ name, pattern: pattern() }))];
    // All are found before any is replaced, so that no part of two overlapping secrets is left over.
    const found = forms
      .flatMap(({ name, pattern }) =>
        Array.from(text.matchAll(pattern), ({ index, 0: match }) => ({
          name,
          index,
          end: index + match.length,
        })),
      )
      .sort((a, b) => a.index - b.index || b.end - a.end);
    let masked = "";
    let done = 0;
    for (const { name, index, end } of found) {
      if (end <= done) continue;
      masked += text.slice(done, index) + placeholder(name);
      done = end;
    }
    return masked + text.slice(done);
  };
}

function placeholder(name: string): string {
  return `{{secret:${name}}}`;
}

/** The codes of a TOTP seed that may still work, as whole numbers. They are worked out once a step. */
function recentCodes(totp: TOTP): () => RegExp {
  let known: { step: number; pattern: RegExp } | undefined;
  return () => {
    const step = totp.counter();
    if (known?.step !== step) {
      const codes = CODE_STEPS.map((away) =>
        totp.generate({ timestamp: (step + away) * totp.period * 1000 }),
      );
      known = { step, pattern: new RegExp(`(?<=^|\\D|%[\\da-f]{2})(?:${codes.join("|")})(?!\\d)`, "gi") };
    }
    return known.pattern;
  };
}

/** Encoders disagree on which characters they escape, so each character may be spelt in any way. */
function anySpelling(value: string): string {
  // JSON doubles a backslash. As one more spelling of each in a run, that would backtrack without end.
  return value.replace(/\\+|./gsu, (piece) =>
    piece.startsWith("\\") ? `${spellings("\\")}{${piece.length},${2 * piece.length}}` : spellings(piece),
  );
}

function spellings(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  const units = Buffer.from(character, "utf16le").swap16().toString("hex");
  const escapes = (ESCAPES[character] ?? []).map((escape) => escape.replace(/\W/g, rawOrPercent));
  // A form on a Latin-1 page sends one byte.
  if (code >= 0x80 && code <= 0xff) escapes.push(`%${code.toString(16)}`);
  const numbers = [units.replace(/..../g, "\\\\u$&"), `&#0*${code};`, `&#x0*${code.toString(16)};`];
  return `(?:${[...numbers, ...escapes, rawOrPercent(character)].join("|")})`;
}

/** Percent-encoding may be applied any number of times, as to a URL inside a URL. */
function rawOrPercent(character: string): string {
  return `(?:${Buffer.from(character).toString("hex").replace(/../g, "%(?:25)*$&")}|${literal(character)})`;
}

/** Hex, and base64 at each of the three offsets that a secret can have in longer text such as `user:password`. */
function encodings(value: string): string[] {
  const bytes = Buffer.from(value);
  const pieces = [0, 1, 2].map((offset) =>
    Buffer.concat([Buffer.alloc(offset), bytes])
      .toString("base64")
      .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3)),
  );
  return [bytes.toString("hex"), bytes.toString("base64"), ...pieces]
    .filter((piece) => piece.length >= SHORTEST_ENCODING)
    .map((piece) =>
      piece.replace(/[+/=]/g, (sign) => {
        const urlSafe = { "+": "|-", "/": "|_" }[sign] ?? "";
        return `(?:${spellings(sign)}${urlSafe})`;
      }),
    );
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

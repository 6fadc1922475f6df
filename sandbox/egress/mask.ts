import type { TOTP } from "otpauth";
import type { Secret } from "../../task/secret.js";
import { parseTotp } from "../guard/totp.js";

/** How a character may be escaped in HTML, JSON, CSV or a form, apart from numeric escapes. */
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

/**
 * The time steps, relative to now, whose one-time codes are masked. Servers accept a code for a step or two after its
 * own, and an older one is useless.
 */
const CODE_STEPS = [-4, -3, -2, -1, 0, 1];

export type Mask = (text: string) => string;

/** Replaces each secret, raw or encoded, by its placeholder `{{secret:name}}`. Masking twice is harmless. */
export function createMask(secrets: readonly Pick<Secret, "name" | "value" | "totp">[]): Mask {
  const fixedPatterns = secrets.flatMap(({ name, value }) =>
    [literal(placeholder(name)), anyEscaping(value), ...encodings(value)].map((source) => ({
      name,
      pattern: new RegExp(source, "gi"),
    })),
  );
  const codePatterns = secrets.flatMap(({ name, value, totp }) => {
    const generator = totp ? parseTotp(value) : undefined;
    return generator ? [{ name, pattern: recentCodes(generator) }] : [];
  });
  return (text) => {
    const forms = [
      ...fixedPatterns,
      ...codePatterns.map(({ name, pattern }) => ({ name, pattern: pattern() })),
    ];
    // All matches are found before any is replaced, so that no part of two overlapping secrets is left visible.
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

/**
 * Returns a function that gives a pattern for the codes of a TOTP seed that may still work. It is rebuilt once in each
 * time step.
 */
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

/**
 * A pattern that matches the value with each character escaped in any way, since encoders disagree on what they escape.
 */
function anyEscaping(value: string): string {
  // JSON doubles a backslash. A run of them is matched by its length, since an alternative for each would backtrack
  // exponentially.
  return value.replace(/\\+|./gsu, (piece) =>
    piece.startsWith("\\") ? `${escapingsOf("\\")}{${piece.length},${2 * piece.length}}` : escapingsOf(piece),
  );
}

function escapingsOf(character: string): string {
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
        return `(?:${escapingsOf(sign)}${urlSafe})`;
      }),
    );
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** At most `length` characters on one line, never cut inside a character. */
export function brief(text: string, length = 80): string {
  return clip(text.replace(/\s+/g, " ").trim(), length);
}

export function firstLine(text: string): string {
  return brief(text.split("\n", 1).join(), 200);
}

/** At most `length` UTF-16 units, never cut inside a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Whether all of `text` fits `glob`, in any case, where `*` stands for anything. It never backtracks. */
export function matchesGlob(glob: string, text: string): boolean {
  const [first = "", ...pieces] = glob.toLowerCase().split("*");
  const last = pieces.pop();
  let rest = text.toLowerCase();
  if (!rest.startsWith(first)) return false;
  rest = rest.slice(first.length);
  for (const piece of pieces) {
    if (!rest.includes(piece)) return false;
    rest = rest.slice(rest.indexOf(piece) + piece.length);
  }
  return last === undefined ? rest === "" : rest.endsWith(last);
}

/** Wraps text as inline code, because Temporal's Web UI renders Markdown and the text may come from a page. */
export function asCode(text: string): string {
  return `\`${text.replace(/[`\s]+/g, " ")}\``;
}

/** Control characters other than line feed and tab, and those that reorder or break a line. */
const UNSAFE = /[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

/**
 * Escapes the characters with which a page or the model could move the cursor or reorder a line, and so forge what a
 * person approves.
 */
export function escapeControls(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 3 : 2)}`;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 59_500) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  const minutes = Math.round(ms / 60_000);
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60
    ? `${Math.floor(minutes / 60)} h ${minutes % 60} min`
    : `${Math.round(minutes / 1440)} days`;
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

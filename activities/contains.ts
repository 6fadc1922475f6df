/** Whether a response's body has a text of an `http` check's `contains`. */
export function holds(body: string, text: string): boolean {
  return spellings(text).some((spelling) => pattern(spelling).test(body));
}

/** A number must stand whole, or 199.00 would pass for 99.00. Only zeros may follow it after the point. */
function pattern(text: string): RegExp {
  // JSON may write the sign before an amount as \u00a3, whose last digit is no part of it.
  const before = /^\d/.test(text) ? String.raw`(?:(?<!\d\.?)|(?<=\\u\w{4}))` : "";
  const zeros = /\.\d+$/.test(text) ? "0*" : String.raw`(?:\.0+)?`;
  const after = /\d$/.test(text) ? String.raw`${zeros}(?!\.?\d)` : "";
  return new RegExp(before + text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") + after);
}

/** A text as it is, and as servers commonly write it in JSON and in HTML. */
function spellings(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const html = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const quoted = ["'", "&#39;", "&#039;", "&#x27;"].map((mark) =>
    html.replaceAll('"', "&quot;").replaceAll("'", mark),
  );
  return [text, json, ascii, ascii.replaceAll("/", "\\/"), html, ...quoted];
}

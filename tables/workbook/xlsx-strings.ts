import type { Archive } from "./archive.js";

/** Joins the runs of a rich text, and leaves out the phonetic guides that Japanese text stores beside them. */
export class RichText {
  private runs: string[] = [];
  private inPronunciation = false;

  open(name: string): void {
    if (name === "rPh") this.inPronunciation = true;
  }

  close(name: string, text: string): void {
    if (name === "rPh") this.inPronunciation = false;
    if (name === "t" && !this.inPronunciation) this.runs.push(text);
  }

  /** The text since the last call. */
  take(): string {
    return unescaped(this.runs.splice(0).join(""));
  }
}

/** Decodes the characters that XML cannot hold, which a workbook writes as in `_x000D_`. */
export function unescaped(text: string): string {
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, code: string) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  );
}

export async function readSharedStrings(archive: Archive, path: string | undefined): Promise<string[]> {
  if (path === undefined) return [];
  const strings: string[] = [];
  const rich = new RichText();
  await archive.parse(path, {
    open: (name) => rich.open(name),
    close: (name, text) => (name === "si" ? strings.push(rich.take()) : rich.close(name, text)),
  });
  return strings;
}

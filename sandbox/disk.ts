import { createHash } from "node:crypto";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import type { z } from "zod";
import { writeDurably } from "../settings/durable.js";

/** A file name for a name of any length and any characters. */
export function fileNameFor(name: string): string {
  return createHash("sha256").update(name, "utf16le").digest("hex").slice(0, 24);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return typeof error === "object" && error !== null && "code" in error && codes.includes(String(error.code));
}

/** The text of a file, or nothing where the file, or in /proc its process, is gone. */
export function readText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return undefined;
    throw error;
  }
}

/** A file that is empty or has zeros counts as none, since that is what a power cut leaves of an unsynced one. */
export function readJson<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
): z.output<Schema> | undefined {
  const text = readText(path);
  return text && !text.includes("\0") ? schema.parse(JSON.parse(text)) : undefined;
}

/** A reader sees the old value or the new one, whenever the writer is killed. The new one outlasts a power cut. */
export function writeJson(path: string, value: unknown): void {
  writeDurably(path, JSON.stringify(value));
}

/** The same without waiting for the disk, for a value that means nothing once the desktop is gone. */
export function writeUnsyncedJson(path: string, value: unknown): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
  renameSync(draft, path);
}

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

/** The text of a file, or undefined if the file is gone. In /proc, that includes a file whose process has ended. */
export function readText(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (hasCode(error, "ENOENT", "ESRCH")) return undefined;
    throw error;
  }
}

/**
 * A file that is empty or contains NULs counts as missing, since that is what a power cut leaves of an unsynced file.
 */
export function readJson<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
): z.output<Schema> | undefined {
  const text = readText(path);
  return text && !text.includes("\0") ? schema.parse(JSON.parse(text)) : undefined;
}

/** Writes atomically and durably: a reader sees the old value or the new one, and the new one survives a power cut. */
export function writeJson(path: string, value: unknown): void {
  writeDurably(path, JSON.stringify(value));
}

/** Writes atomically but without a sync, for a value that does not matter once the desktop is gone. */
export function writeUnsyncedJson(path: string, value: unknown): void {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
  renameSync(draft, path);
}

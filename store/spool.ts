import { createHash, randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Hash } from "../task/log.js";

export type Chunks = AsyncIterable<Uint8Array>;

/** Bytes of a known length that can be read more than once, as an upload needs for its checksums and its retries. */
export interface Content {
  readonly bytes: number;
  read(): Chunks;
}

/** Content up to this size is held in memory. Sixteen such files at a time still take little. */
export const SMALL_BYTES = 4 * 2 ** 20;

/** Large enough to make few system calls, and small enough for V8 to free the chunks early. */
export const CHUNK_BYTES = 2 ** 17;

/**
 * A private copy of a stream, whose hash is known before anyone reads it. A large one is kept in a file that is
 * unlinked before anything is written to it, so no other process reads it and nothing is left after a crash.
 */
export class Spool implements Content {
  private constructor(
    readonly hash: Hash,
    readonly bytes: number,
    private readonly copy: Uint8Array | FileHandle,
  ) {}

  /** For bytes that are in memory already, and whose hash is known. */
  static of(bytes: Uint8Array, hash: Hash): Spool {
    return new Spool(hash, bytes.length, bytes);
  }

  /** `folder` decides which disk holds a large copy. The caller must close the spool. */
  static async from(source: Chunks, folder = tmpdir()): Promise<Spool> {
    const hash = createHash("sha256");
    const unwritten: Uint8Array[] = [];
    let bytes = 0;
    let file: FileHandle | undefined;
    try {
      for await (const chunk of source) {
        hash.update(chunk);
        bytes += chunk.length;
        unwritten.push(chunk);
        if (bytes <= SMALL_BYTES) continue;
        file ??= await openUnlinked(folder);
        for (const each of unwritten.splice(0)) await file.appendFile(each);
      }
    } catch (error) {
      await file?.close();
      throw error;
    }
    return new Spool(hash.digest("hex"), bytes, file ?? Buffer.concat(unwritten));
  }

  /** The whole content, if it is small. */
  get inMemory(): Uint8Array | undefined {
    return ArrayBuffer.isView(this.copy) ? this.copy : undefined;
  }

  async *read(): AsyncGenerator<Uint8Array> {
    if (ArrayBuffer.isView(this.copy)) {
      yield this.copy;
      return;
    }
    for (let position = 0; position < this.bytes; ) {
      const { buffer, bytesRead } = await this.copy.read({
        buffer: Buffer.allocUnsafe(CHUNK_BYTES),
        position,
      });
      if (bytesRead === 0) throw new Error("A temporary file was truncated while it was in use.");
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  async close(): Promise<void> {
    if (!ArrayBuffer.isView(this.copy)) await this.copy.close();
  }
}

async function openUnlinked(folder: string): Promise<FileHandle> {
  const path = join(folder, `.deskhand-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600);
  await unlink(path);
  return file;
}

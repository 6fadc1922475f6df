import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  type DecipherGCM,
  randomBytes,
  scryptSync,
} from "node:crypto";
import type { Chunks, Content } from "./spool.js";

/** Every encrypted object begins with these bytes, and no JSON text does. The last byte is the format's version. */
const MAGIC = Buffer.from("\0DH\x01", "latin1");
const SALT_BYTES = 24;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const HEADER_BYTES = MAGIC.length + SALT_BYTES;

/** The initial value of AES key wrap (RFC 3394), which turns a 32-byte hash into 40 bytes. */
const WRAP_IV = Buffer.alloc(8, 0xa6);
const HASHES = /(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/g;
const ENCRYPTED_HASHES = /(?<![0-9a-f])[0-9a-f]{80}(?![0-9a-f])/g;

export function isSealed(bytes: Uint8Array): boolean {
  return MAGIC.equals(bytes.subarray(0, MAGIC.length));
}

/** Says whether a stream is sealed, and returns the stream with the bytes that were read for that put back. */
export async function peekSealed(source: Chunks): Promise<{ isSealed: boolean; chunks: Chunks }> {
  const rest = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < MAGIC.length) {
    const next = await rest.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  async function* chunks() {
    try {
      yield start;
      yield* { [Symbol.asyncIterator]: () => rest };
    } finally {
      await rest.return?.();
    }
  }
  return { isSealed: isSealed(start), chunks: chunks() };
}

/** Encrypts content and object names with `DESKHAND_ENCRYPTION_KEY`. */
export class Cipher {
  private readonly root: Buffer;

  /** The key may be a weak passphrase, so scrypt makes each guess expensive. */
  constructor(key: string) {
    this.root = scryptSync(key, "deskhand", 32);
  }

  /**
   * Encrypts with AES-256-GCM. `label` is authenticated, so an object that is moved to another name does not decrypt.
   * Each message has its own derived key, since a large fleet would exhaust one key's random nonces within weeks.
   */
  seal(bytes: Uint8Array, label: string): Uint8Array {
    const salt = randomBytes(SALT_BYTES);
    const cipher = this.encryptor(salt, label);
    return Buffer.concat([MAGIC, salt, cipher.update(bytes), cipher.final(), cipher.getAuthTag()]);
  }

  /** Makes the same format as `seal`. Every reading uses the same key and nonce, so `content` must never change. */
  sealStream(content: Content, label: string): Content {
    const salt = randomBytes(SALT_BYTES);
    const newCipher = () => this.encryptor(salt, label);
    return {
      bytes: HEADER_BYTES + content.bytes + TAG_BYTES,
      async *read() {
        const cipher = newCipher();
        yield Buffer.concat([MAGIC, salt]);
        for await (const chunk of content.read()) yield cipher.update(chunk);
        yield Buffer.concat([cipher.final(), cipher.getAuthTag()]);
      },
    };
  }

  /** Undefined for bytes that were changed, or sealed with another key or label. */
  open(sealed: Uint8Array, label: string): Uint8Array | undefined {
    if (!isSealed(sealed) || sealed.length < HEADER_BYTES + TAG_BYTES) return undefined;
    const cipher = this.decryptor(sealed, label);
    const bytes = cipher.update(sealed.subarray(HEADER_BYTES, -TAG_BYTES));
    return isAuthentic(cipher, sealed.subarray(-TAG_BYTES)) ? bytes : undefined;
  }

  /** Throws what `changed` makes where `open` would return undefined. That is known only after the last chunk. */
  async *openStream(sealed: Chunks, label: string, changed: () => Error): AsyncGenerator<Uint8Array> {
    let cipher: DecipherGCM | undefined;
    // The latest chunk is held back, since it may end with the tag.
    let held: Uint8Array = Buffer.alloc(0);
    for await (const chunk of sealed) {
      if (cipher && chunk.length >= TAG_BYTES) {
        yield cipher.update(held);
        held = chunk;
      } else held = Buffer.concat([held, chunk]);
      if (!cipher) {
        if (held.length < HEADER_BYTES + TAG_BYTES) continue;
        if (!isSealed(held)) throw changed();
        cipher = this.decryptor(held, label);
        held = held.subarray(HEADER_BYTES);
      }
    }
    if (!cipher) throw changed();
    yield cipher.update(held.subarray(0, -TAG_BYTES));
    if (!isAuthentic(cipher, held.subarray(-TAG_BYTES))) throw changed();
  }

  /**
   * Encrypts each SHA-256 in a path, since a plain hash would let anyone confirm a guess at the content. The result
   * depends only on the hash and the path before it, so a prefix stays a prefix, and equal files of two tasks get
   * different names.
   */
  encryptPath(path: string): string {
    return path.replace(HASHES, (hash, at: number) => {
      const cipher = createCipheriv("aes256-wrap", this.derive("name", path.slice(0, at)), WRAP_IV);
      return cipher.update(hash, "hex", "hex") + cipher.final("hex");
    });
  }

  /** Decrypts the hashes in a name that was listed in `folder`. Anything that does not decrypt is left unchanged. */
  decryptName(folder: string, name: string): string {
    let [path, from] = [folder, 0];
    for (const { 0: encrypted, index } of name.matchAll(ENCRYPTED_HASHES)) {
      path += name.slice(from, index);
      path += this.unwrap(encrypted, path) ?? encrypted;
      from = index + encrypted.length;
    }
    return path.slice(folder.length) + name.slice(from);
  }

  private encryptor(salt: Uint8Array, label: string) {
    const cipher = createCipheriv("aes-256-gcm", this.derive("seal", salt), salt.subarray(0, NONCE_BYTES));
    return cipher.setAAD(Buffer.from(label));
  }

  private decryptor(header: Uint8Array, label: string): DecipherGCM {
    const salt = header.subarray(MAGIC.length, HEADER_BYTES);
    const cipher = createDecipheriv("aes-256-gcm", this.derive("seal", salt), salt.subarray(0, NONCE_BYTES));
    return cipher.setAAD(Buffer.from(label));
  }

  private unwrap(encrypted: string, before: string): string | undefined {
    const cipher = createDecipheriv("aes256-wrap", this.derive("name", before), WRAP_IV);
    try {
      return cipher.update(encrypted, "hex", "hex") + cipher.final("hex");
    } catch {
      return undefined;
    }
  }

  private derive(purpose: "seal" | "name", input: Uint8Array | string): Buffer {
    return createHmac("sha256", this.root).update(purpose).update(input).digest();
  }
}

/** GCM has no padding, so `final` only checks the tag and returns no bytes. */
function isAuthentic(cipher: DecipherGCM, tag: Uint8Array): boolean {
  try {
    cipher.setAuthTag(tag).final();
    return true;
  } catch {
    return false;
  }
}

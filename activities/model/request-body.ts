import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import pMap from "p-map";
import type { Hash, Image } from "../../task/log.js";

/** The images of twenty busy sessions. Past it, an image is read and encoded again. */
const CACHE_BYTES = 256_000_000;
/** After a worker's restart a whole session's images are read at once, and must not crowd out other tasks. */
const READS_AT_ONCE = 8;

/** From the JSON that the SDK made to the pieces of the real body. */
export type Splice = (json: string) => Buffer[];

type Load = (image: Image) => Promise<Uint8Array>;

/** Images in base64, by hash. */
export function createImageCache(): LRUCache<Hash, Buffer> {
  return new LRUCache({
    maxSize: CACHE_BYTES,
    sizeCalculation: (data) => data.length + 1,
    // Frees the images of a session that ended. After a longer pause, encoding again is a small part of the wait.
    ttl: 60_000,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
}

/**
 * The images of one request. They are nearly all of its bytes and the same as last turn, so the SDK gets a
 * short stand-in for each, and their base64 is put in only as the body goes out.
 */
export class RequestImages {
  /** Random, so that no text in the conversation can pose as a stand-in. */
  readonly #mark = randomUUID();
  readonly #images = new Map<Hash, Image>();
  readonly #encoded = new Map<Hash, Buffer>();

  standIn(image: Image): string {
    this.#images.set(image.hash, image);
    return `${this.#mark}${image.hash}${this.#mark}`;
  }

  /** Gets every image that has a stand-in ready. */
  async encode(load: Load, cache: LRUCache<Hash, Buffer>): Promise<void> {
    const encodeOne = async (image: Image) => {
      const data = cache.get(image.hash) ?? toBase64(await load(image));
      cache.set(image.hash, data);
      this.#encoded.set(image.hash, data);
    };
    await pMap(this.#images.values(), encodeOne, { concurrency: READS_AT_ONCE });
  }

  /** No image is copied. */
  readonly splice: Splice = (json) =>
    json.split(this.#mark).map((piece) => this.#encoded.get(piece) ?? Buffer.from(piece));
}

function toBase64({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(Buffer.from(buffer, byteOffset, length).toString("base64"), "latin1");
}

export function bytesIn(pieces: Buffer[]): number {
  return pieces.reduce((bytes, piece) => bytes + piece.length, 0);
}

import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { serveOnLoopback } from "../../demo/loopback.js";
import { hashOf } from "../../store/blobs.js";
import { openBucket } from "../../store/bucket.js";
import { Cipher } from "../../store/cipher.js";
import { downloadFiles, uploadFiles } from "../../store/files.js";
import { withKey } from "../../store/keyed-bucket.js";
import { SMALL_BYTES } from "../../store/spool.js";
import { createStore } from "../../store/store.js";
import { tempFolder, testServices } from "../support/services.js";

const cipher = new Cipher("the key of these tests");
const agree = async () => {};
const large = randomBytes(SMALL_BYTES + 300_001);
const stored = { path: "large.bin", bytes: large.length, hash: hashOf(large) };
const blobsIn = (bucket, task = "t") => createStore(bucket)(task).blobs;
const newBucket = async () => openBucket((await testServices()).store);

async function* inPieces(bytes: Uint8Array, size: number) {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function hashOfDownload(bucket, task = "t") {
  const folder = tempFolder();
  await downloadFiles(blobsIn(bucket, task), [stored], folder);
  expect(readdirSync(folder)).toEqual([stored.path]);
  return hashOf(readFileSync(join(folder, stored.path)));
}

test("a stream is sealed in the same format as a buffer, and no changed or shortened one opens, however it is split", async () => {
  const size = fc.integer({ min: 1, max: 70 });
  await fc.assert(
    fc.asyncProperty(
      fc.uint8Array({ maxLength: 200, size: "max" }),
      size,
      fc.nat(),
      async (bytes, size, at) => {
        const open = (sealed: Uint8Array, label = "label") =>
          buffer(cipher.openStream(inPieces(sealed, size), label, () => new Error("changed")));
        const content = cipher.sealStream(
          { bytes: bytes.length, read: () => inPieces(bytes, size) },
          "label",
        );
        const sealed = await buffer(content.read());
        expect(sealed).toHaveLength(content.bytes);
        expect(hashOf(cipher.open(sealed, "label")!)).toBe(hashOf(bytes));
        expect(hashOf(await open(cipher.seal(bytes, "label")))).toBe(hashOf(bytes));
        await expect(open(sealed, "other")).rejects.toThrow("changed");
        await expect(open(sealed.subarray(0, at % sealed.length))).rejects.toThrow("changed");
        sealed[at % sealed.length] ^= 1;
        await expect(open(sealed)).rejects.toThrow("changed");
      },
    ),
    { seed: 7, numRuns: 200 },
  );
});

describe.each([
  ["a plain store", undefined],
  ["an encrypted store", cipher],
])("a large file in %s", (_, key) => {
  test("goes up as a stream, and comes back whole, as a stream and as a copy", async () => {
    const raw = await newBucket();
    const bucket = withKey(raw, key, agree);
    const source = join(tempFolder(), stored.path);
    writeFileSync(source, large);
    expect(await uploadFiles(blobsIn(bucket), [source])).toEqual([stored]);

    const [name] = await raw.list("tasks/t/blobs/");
    const object = Buffer.from((await raw.get(`tasks/t/blobs/${name}`))!);
    expect(object.includes(large.subarray(-64))).toBe(!key);
    expect(hashOf(await blobsIn(bucket).get(stored.hash))).toBe(stored.hash);
    await blobsIn(bucket, "copy").copyFrom(blobsIn(bucket), stored.hash);
    expect(await hashOfDownload(bucket, "copy")).toBe(stored.hash);
  });

  test("that was stored whole comes back as a stream, and leaves nothing at its destination once it is damaged", async () => {
    const raw = await newBucket();
    const bucket = withKey(raw, key, agree);
    await blobsIn(bucket).put(large);
    expect(await hashOfDownload(bucket)).toBe(stored.hash);

    const name = `tasks/t/blobs/${(await raw.list("tasks/t/blobs/"))[0]}`;
    const object = (await raw.get(name))!;
    const flipped = Buffer.from(object);
    flipped[flipped.length - 100] ^= 1;
    const folder = tempFolder();
    writeFileSync(join(folder, stored.path), "earlier");
    for (const damaged of [flipped, object.subarray(0, -1), Buffer.of()]) {
      await raw.put(name, damaged);
      await expect(downloadFiles(blobsIn(bucket), [stored], folder)).rejects.toThrow("was changed");
      await expect(blobsIn(bucket).read(stored.hash).next()).rejects.toThrow("was changed");
    }
    await raw.deletePrefix(name);
    await expect(downloadFiles(blobsIn(bucket), [stored], folder)).rejects.toThrow("is missing");
    expect([readdirSync(folder), readFileSync(join(folder, stored.path), "utf8")]).toEqual([
      [stored.path],
      "earlier",
    ]);
  });
});

test("a large file from before encryption was turned on still opens, but not without the key", async () => {
  const raw = await newBucket();
  await blobsIn(withKey(raw, undefined, agree)).put(large);
  const bucket = withKey(raw, cipher, agree);
  expect(await hashOfDownload(bucket)).toBe(stored.hash);
  await blobsIn(bucket, "new").putStream(inPieces(large, 2 ** 16));
  await expect(hashOfDownload(withKey(raw, undefined, agree), "new")).rejects.toThrow("is not set");
});

async function withServer(handler, use) {
  const { url, close } = await serveOnLoopback(handler);
  const credentials = { accessKeyId: "id", secretAccessKey: "secret" };
  const bucket = openBucket({
    bucket: "office",
    prefix: "",
    endpoint: url,
    region: "us-east-1",
    credentials,
  });
  await use(bucket).finally(() => (bucket.close(), close()));
}

test("a streamed upload is signed and checksummed as a buffer is, and is sent again after a hang-up and a 503", async () => {
  const seen: unknown[] = [];
  let requests = 0;
  await withServer(
    async (request, response) => {
      if (++requests === 1) return request.once("data", () => request.socket.destroy());
      const { headers } = request;
      seen.push([
        hashOf(await buffer(request)),
        headers["x-amz-content-sha256"],
        headers["x-amz-checksum-crc32"],
      ]);
      return response.writeHead(requests === 2 ? 503 : 200).end();
    },
    async (bucket) => {
      await blobsIn(bucket).putStream(inPieces(large, 2 ** 16));
      await blobsIn(bucket).put(large);
    },
  );
  expect(seen[2]).toEqual([stored.hash, stored.hash, expect.any(String)]);
  expect(seen).toEqual([seen[2], seen[2], seen[2]]);
});

test("a download that breaks off is a failure of the store, and leaves nothing behind", async () => {
  const folder = tempFolder();
  await withServer(
    (_request, response) =>
      response
        .writeHead(200, { "content-length": large.length })
        .write(large.subarray(0, -10), () => response.destroy()),
    (bucket) =>
      expect(downloadFiles(blobsIn(bucket), [stored], folder)).rejects.toThrow(
        "The store s3://office failed",
      ),
  );
  expect(readdirSync(folder)).toEqual([]);
});

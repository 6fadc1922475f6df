import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import { PutObjectCommand, type S3Client } from "@aws-sdk/client-s3";
import { HttpRequest } from "@smithy/core/protocols";
import type { Content } from "./spool.js";

/**
 * Sends the same signed PutObject as for a buffer, without holding the content. Given a stream as the body, the SDK
 * would neither sign it nor retry it, and would use an encoding that not every S3 server knows. So the command has no
 * body, and each attempt gets a new stream after it has been signed.
 */
export async function putStreamed(
  client: S3Client,
  target: { Bucket: string; Key: string },
  content: Content,
): Promise<void> {
  const digests = await digestsOf(content);
  const sendsChecksum = (await client.config.requestChecksumCalculation()) === "WHEN_SUPPORTED";
  const command = new PutObjectCommand({
    ...target,
    ContentLength: content.bytes,
    ...(sendsChecksum && { ChecksumCRC32: digests.crc32 }),
  });
  command.middlewareStack.add(
    (next) => (args) => {
      if (HttpRequest.isInstance(args.request)) args.request.headers["x-amz-content-sha256"] = digests.sha256;
      return next(args);
    },
    { step: "build" },
  );
  const unreadable = new AbortController();
  command.middlewareStack.add(
    (next) => async (args) => {
      if (!HttpRequest.isInstance(args.request)) throw new Error("The SDK did not make an HTTP request.");
      const body = Readable.from(content.read(), { objectMode: false }).on("error", (error) =>
        unreadable.abort(error),
      );
      const request = Object.assign(HttpRequest.clone(args.request), { body });
      return next({ ...args, request }).finally(() => body.destroy());
    },
    { step: "deserialize" },
  );
  await client.send(command, { abortSignal: unreadable.signal });
}

async function digestsOf(content: Content): Promise<{ sha256: string; crc32: string }> {
  const sha256 = createHash("sha256");
  let crc = 0;
  for await (const chunk of content.read()) {
    sha256.update(chunk);
    // Node's crc32 returns 0 for some empty buffers, whatever the running value is.
    if (chunk.length > 0) crc = crc32(chunk, crc);
  }
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(crc);
  return { sha256: sha256.digest("hex"), crc32: bytes.toString("base64") };
}

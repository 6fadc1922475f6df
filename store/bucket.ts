import { Readable } from "node:stream";
import {
  DeleteObjectsCommand,
  GetObjectCommand,
  NoSuchKey,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
} from "@aws-sdk/client-s3";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { z } from "zod";
import { ProxyingAgent } from "../network/agent.js";
import { silenceAwsSdkWarning } from "../settings/aws.js";
import type { StoreSettings } from "../settings/settings.js";
import { messageOf } from "../task/errors.js";
import type { Chunks, Content } from "./spool.js";
import { putStreamed } from "./streamed-put.js";

export interface Bucket {
  put(key: string, bytes: Uint8Array): Promise<void>;
  /** Undefined where there is no such key. */
  get(key: string): Promise<Uint8Array | undefined>;
  /** Like `put`, for content that is too large to hold in memory. */
  putStream(key: string, content: Content): Promise<void>;
  /** Like `get`. No chunk may be trusted until the last one has been read without an error. */
  getStream(key: string): Promise<Chunks | undefined>;
  /** Lists one level, like a folder: for each key with this prefix, the part after it up to the next slash. */
  list(prefix: string): Promise<string[]>;
  deletePrefix(prefix: string): Promise<void>;
  close(): void;
}

/** How Amazon refuses a request that went to another region than the bucket's. */
const Misdirected = z.object({
  $response: z.object({
    statusCode: z.literal([301, 307, 400]),
    headers: z.object({ "x-amz-bucket-region": z.string().regex(/^[a-z\d-]+$/) }),
  }),
});

/** `attempts` is how often a request is tried, with the SDK's backoff from 100 ms. */
export function openBucket({ bucket, prefix, proxies, ...service }: StoreSettings, attempts = 3): Bucket {
  silenceAwsSdkWarning();
  const agent = proxies && new ProxyingAgent(proxies);
  const connect = (region: string | undefined) =>
    new S3Client({
      ...service,
      region,
      // The single sign-on provider makes clients of its own, which would otherwise bypass the proxy.
      ...(agent && {
        credentialDefaultProvider: (init) =>
          defaultProvider({
            ...init,
            clientConfig: { requestHandler: { httpAgent: agent, httpsAgent: agent } },
          }),
      }),
      forcePathStyle: service.endpoint !== undefined,
      maxAttempts: attempts,
      requestHandler: {
        connectionTimeout: 5000,
        // This is an idle timeout, so a large file may take as long as it needs.
        socketTimeout: 30_000,
        // Garage leaves Nagle's algorithm on, so on a used connection an object of 3 to 64 kB waits 40 ms for our
        // delayed ACK. Without TLS, a new connection costs far less.
        httpAgent: agent ?? { keepAlive: false },
        httpsAgent: agent,
      },
    });
  let { region } = service;
  let client = connect(region);
  const clients = [client];

  /**
   * AWS_REGION also configures Bedrock, so it may not be the bucket's region. We remember the right one, because the
   * SDK would be redirected again on every request.
   */
  async function inItsRegion<T>(request: () => Promise<T>): Promise<T> {
    const asked = region;
    try {
      return await request();
    } catch (error) {
      const actual = Misdirected.safeParse(error).data?.$response.headers["x-amz-bucket-region"];
      if (actual === undefined || actual === asked) throw error;
      if (actual !== region) {
        region = actual;
        client = connect(region);
        clients.push(client);
      }
      return request();
    }
  }

  function fail(cause: unknown): never {
    throw new Error(`The store s3://${bucket} failed: ${messageOf(cause)}`, { cause });
  }
  const failUnlessMissing = (error: unknown) => (error instanceof NoSuchKey ? undefined : fail(error));
  const pages = (under: string, Delimiter?: string) =>
    paginateListObjectsV2({ client }, { Bucket: bucket, Prefix: prefix + under, Delimiter });

  async function put(key: string, Body: Uint8Array) {
    await client.send(new PutObjectCommand({ Bucket: bucket, Key: prefix + key, Body }));
  }

  async function get(key: string) {
    const { Body } = await client.send(new GetObjectCommand({ Bucket: bucket, Key: prefix + key }));
    return Body?.transformToByteArray();
  }

  async function getStream(key: string) {
    const { Body } = await client.send(new GetObjectCommand({ Bucket: bucket, Key: prefix + key }));
    if (!(Body instanceof Readable)) throw new Error("Its answer has no body.");
    return chunksOf(Body);
  }

  async function* chunksOf(body: Chunks) {
    try {
      yield* body;
    } catch (error) {
      fail(error);
    }
  }

  async function list(under: string) {
    const keys: (string | undefined)[] = [];
    for await (const { Contents = [], CommonPrefixes = [] } of pages(under, "/")) {
      keys.push(...Contents.map(({ Key }) => Key), ...CommonPrefixes.map(({ Prefix }) => Prefix));
    }
    return keys.flatMap((key) => key?.slice(prefix.length + under.length).replace(/\/$/, "") ?? []);
  }

  // A page of a listing and a deletion both hold at most 1,000 keys.
  async function deletePrefix(under: string) {
    for await (const { Contents = [] } of pages(under)) {
      if (Contents.length === 0) continue;
      const Delete = { Objects: Contents.map(({ Key }) => ({ Key })) };
      const { Errors } = await client.send(new DeleteObjectsCommand({ Bucket: bucket, Delete }));
      if (Errors?.[0]) throw new Error(Errors[0].Message);
    }
  }

  return {
    put: (key, bytes) => inItsRegion(() => put(key, bytes)).catch(fail),
    putStream: (key, content) =>
      inItsRegion(() => putStreamed(client, { Bucket: bucket, Key: prefix + key }, content)).catch(fail),
    get: (key) => inItsRegion(() => get(key)).catch(failUnlessMissing),
    getStream: (key) => inItsRegion(() => getStream(key)).catch(failUnlessMissing),
    list: (under) => inItsRegion(() => list(under)).catch(fail),
    deletePrefix: (under) => inItsRegion(() => deletePrefix(under)).catch(fail),
    close() {
      for (const one of clients) one.destroy();
    },
  };
}

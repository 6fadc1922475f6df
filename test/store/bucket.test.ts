import { expect, test } from "@jest/globals";
import { serveOnLoopback } from "../../demo/loopback.js";
import { openBucket } from "../../store/bucket.js";

/** Uses a bucket on a server that answers as Amazon does, and Garage never. */
async function getFrom(handler, use = (bucket) => bucket.get("key")) {
  const { url, close } = await serveOnLoopback(handler);
  const credentials = { accessKeyId: "id", secretAccessKey: "secret" };
  const bucket = openBucket({
    bucket: "office",
    prefix: "",
    endpoint: url,
    region: "us-east-1",
    credentials,
  });
  return use(bucket).finally(() => (bucket.close(), close()));
}

const error = (code: string) => `<Error><Code>${code}</Code><Message>${code}</Message></Error>`;

test("a bucket in another region than AWS_REGION is read there, and asked in the wrong one only at first", async () => {
  const regions: string[] = [];
  const readOften = async (bucket) => {
    await Promise.all([bucket.get("a"), bucket.get("b")]);
    regions.length = 0;
    await bucket.put("c", Buffer.from("text"));
    return bucket.get("key");
  };
  const bytes = await getFrom(({ headers }, response) => {
    regions.push(headers.authorization.split("/")[2]);
    if (regions.at(-1) === "eu-central-1") response.end("found");
    else response.writeHead(301, { "x-amz-bucket-region": "eu-central-1" }).end(error("PermanentRedirect"));
  }, readOften);
  expect(Buffer.from(bytes!).toString()).toBe("found");
  expect(regions).toEqual(["eu-central-1", "eu-central-1"]);
});

test("the 403 that stands for a missing key without leave to list never passes for one", async () => {
  const denied = getFrom((_request, response) => response.writeHead(403).end(error("AccessDenied")));
  await expect(denied).rejects.toThrow("The store s3://office failed: AccessDenied");
});

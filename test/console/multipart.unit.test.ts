import { buffer } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { entriesOf } from "../../console/multipart.js";

async function read(body: Uint8Array, type: string, { size = 1000, maxBytes = 2 ** 30 } = {}) {
  let at = 0;
  const stream = new ReadableStream({
    pull: (controller) =>
      at < body.length ? controller.enqueue(body.subarray(at, (at += size))) : controller.close(),
  });
  const request = new Request("http://127.0.0.1/", {
    method: "POST",
    headers: { "content-type": type },
    body: stream,
    duplex: "half",
  });
  const entries: string[][] = [];
  for await (const entry of entriesOf(request, maxBytes))
    entries.push(
      "value" in entry
        ? [entry.name, entry.value]
        : [entry.name, entry.fileName, (await buffer(entry.content)).toString()],
    );
  return entries;
}

async function encode(entries: string[][]) {
  const form = new FormData();
  for (const [name, second, content] of entries) {
    if (content === undefined) form.append(name!, second!);
    else form.append(name!, new Blob([content]), second);
  }
  const response = new Response(form);
  return [Buffer.from(await response.arrayBuffer()), response.headers.get("content-type")!] as const;
}

test("a form gives back its fields and files, however its body is split", async () => {
  const text = fc
    .array(fc.constantFrom("\r\n", "--", "\r\n------formdata-undici-", "ü", "a"))
    .map((some) => some.join(""));
  const name = fc.constantFrom("a.txt", "in/Bücher 😎.pdf", 'say "hi"; x=1');
  const entry = fc.oneof(fc.tuple(fc.constant("goal"), text), fc.tuple(fc.constant("files"), name, text));
  await fc.assert(
    fc.asyncProperty(
      fc.array(entry, { maxLength: 4 }),
      fc.integer({ min: 1, max: 300 }),
      async (entries, size) => {
        expect(await read(...(await encode(entries)), { size })).toEqual(entries);
      },
    ),
    { seed: 3, numRuns: 100 },
  );
});

test("a URL-encoded form is read too", async () => {
  expect(await read(Buffer.from("goal=Look+%C3%BC&hold="), "application/x-www-form-urlencoded")).toEqual([
    ["goal", "Look ü"],
    ["hold", ""],
  ]);
});

test("a form that is cut off or too large is refused, also without a content-length", async () => {
  const [body, type] = await encode([["files", "a.txt", "a".repeat(50)]]);
  for (let length = 0; length < body.lastIndexOf("--") + 2; length += 7)
    await expect(read(body.subarray(0, length), type)).rejects.toThrow("sent as a form");
  await expect(read(body, type, { size: 10, maxBytes: 160 })).rejects.toMatchObject({ status: 413 });
  const wordy = await encode([["goal", "a".repeat(17 * 2 ** 20)]]);
  await expect(read(...wordy, { size: 2 ** 20 })).rejects.toThrow("text is over the limit of 16 MB");
});

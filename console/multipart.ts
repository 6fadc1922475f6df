// Reads a form as it arrives. `Request.formData` would hold all of its files in memory, several times over.
import { PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import busboy from "busboy";
import { HTTPException } from "hono/http-exception";
import { InputError } from "../task/errors.js";

type Chunks = AsyncIterable<Uint8Array>;

/** A file's content must be read to its end before the next entry is asked for. */
export type FormEntry = { name: string; value: string } | { name: string; fileName: string; content: Chunks };

/** A form's fields are held in memory. This is far more than the largest task with its routine. */
const MAX_TEXT_BYTES = 16 * 2 ** 20;

export function tooLarge(maxBytes: number, what = "The request"): HTTPException {
  return new HTTPException(413, { message: `${what} is over the limit of ${maxBytes / 2 ** 20} MB.` });
}

/** The entries of a multipart or URL-encoded form, in their order. */
export async function* entriesOf(request: Request, maxBytes: number): AsyncGenerator<FormEntry> {
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge(maxBytes);
  const body = request.body?.getReader();
  let received = 0;
  async function* chunks(): Chunks {
    for (let chunk; received <= maxBytes && (chunk = (await body?.read())?.value); ) {
      received += chunk.length;
      if (received > maxBytes) throw tooLarge(maxBytes);
      yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    }
  }
  try {
    yield* withFormErrors(parse(chunks(), request.headers.get("content-type") ?? ""));
  } finally {
    // The rest is read and dropped. A browser that is still sending would report a lost connection, and not our answer.
    await pipeline(chunks(), new PassThrough().resume()).catch(() => {});
  }
}

async function* parse(body: Chunks, type: string): AsyncGenerator<FormEntry> {
  const parser = busboy({
    headers: { "content-type": type },
    preservePath: true,
    defParamCharset: "utf8",
    limits: { fieldSize: MAX_TEXT_BYTES },
  });
  const entries = new PassThrough({ objectMode: true }).on("error", () => {});
  let textBytes = 0;
  parser.on("field", (name, value) => {
    textBytes += Buffer.byteLength(name + value);
    if (textBytes > MAX_TEXT_BYTES) entries.destroy(tooLarge(MAX_TEXT_BYTES, "The form's text"));
    else entries.write({ name, value });
  });
  parser.on("file", (name, content, { filename = "" }) => {
    // A browser escapes a quotation mark in a name like this. An error reaches whoever reads the content.
    const fileName = filename.replaceAll("%22", '"');
    entries.write({ name, fileName, content: withFormErrors(content.on("error", () => {})) });
  });
  pipeline(body, parser).then(
    () => entries.end(),
    (error: Error) => entries.destroy(error),
  );
  try {
    yield* entries;
  } finally {
    parser.destroy();
  }
}

/** Turns the parser's errors into one for the sender. */
async function* withFormErrors<T>(source: AsyncIterable<T>): AsyncGenerator<T> {
  try {
    yield* source;
  } catch (error) {
    throw error instanceof HTTPException ? error : new InputError("A task is sent as a form.");
  }
}

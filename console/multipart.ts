// Reads a form as it arrives. `Request.formData` would hold all of its files in memory, several times over.
import { HTTPException } from "hono/http-exception";
import { InputError } from "../task/errors.js";

type Chunks = AsyncIterable<Uint8Array>;

/** A file's content must be read to its end before the next entry is asked for. */
export type FormEntry = { name: string; value: string } | { name: string; fileName: string; content: Chunks };

/** All that is no file's content is held in memory. This is far more than the largest task with its routine. */
const MAX_TEXT_BYTES = 16 * 2 ** 20;

const notAForm = () => new InputError("A task is sent as a form.");

export function tooLarge(maxBytes: number, what = "The request"): HTTPException {
  return new HTTPException(413, { message: `${what} is over the limit of ${maxBytes / 2 ** 20} MB.` });
}

/** The entries of a multipart or URL-encoded form, in their order. */
export async function* entriesOf(request: Request, maxBytes: number): AsyncGenerator<FormEntry> {
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge(maxBytes);
  if (!request.body) throw notAForm();
  const type = request.headers.get("content-type") ?? "";
  const boundary = /^multipart\/form-data\s*;.*?\bboundary="?([^";]+)/i.exec(type)?.[1];
  const body = new BodyReader(request.body.getReader(), maxBytes);
  try {
    if (boundary !== undefined) yield* partsOf(body, `--${boundary}`, type);
    else
      for (const [name, value] of await parseForm(await body.collect(body.rest()), type))
        if (typeof value === "string") yield { name, value };
  } finally {
    // A browser that is still sending would report a lost connection instead of our answer.
    await body.discardRest();
  }
}

async function* partsOf(body: BodyReader, delimiter: string, type: string): AsyncGenerator<FormEntry> {
  await body.collect(body.upTo(delimiter));
  while (!(await body.continuesWith("--"))) {
    // The headers are left to Node, which gets them as a form of one empty part.
    const headers = await body.collect(body.upTo("\r\n\r\n"));
    const emptyPart = [Buffer.from(delimiter), headers, Buffer.from(`\r\n\r\n\r\n${delimiter}--\r\n`)];
    const [entry] = await parseForm(Buffer.concat(emptyPart), type);
    if (!entry) throw notAForm();
    const [name, empty] = entry;
    const content = body.upTo(`\r\n${delimiter}`);
    yield typeof empty === "string"
      ? { name, value: (await body.collect(content)).toString() }
      : { name, fileName: empty.name, content };
  }
}

function parseForm(bytes: Uint8Array, type: string): Promise<FormData> {
  return new Response(new Uint8Array(bytes), { headers: { "content-type": type } }).formData().catch(() => {
    throw notAForm();
  });
}

class BodyReader {
  private unread = Buffer.alloc(0);
  private received = 0;
  private collected = 0;

  constructor(
    private readonly reader: ReadableStreamDefaultReader<Uint8Array>,
    private readonly maxBytes: number,
  ) {}

  /** Yields what comes before the next `marker`, and skips the marker. */
  async *upTo(marker: string): AsyncGenerator<Uint8Array> {
    const length = Buffer.byteLength(marker);
    let at: number;
    while ((at = this.unread.indexOf(marker)) < 0) {
      // The last bytes may be the start of the marker.
      yield this.take(Math.max(this.unread.length - length, 0));
      if (!(await this.receive())) throw notAForm();
    }
    yield this.take(at);
    this.take(length);
  }

  async *rest(): AsyncGenerator<Uint8Array> {
    while (await this.receive()) yield this.take(this.unread.length);
  }

  async continuesWith(text: string): Promise<boolean> {
    while (this.unread.length < text.length) if (!(await this.receive())) throw notAForm();
    return this.unread.toString("latin1", 0, text.length) === text;
  }

  async collect(source: Chunks): Promise<Buffer> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of source) {
      this.collected += chunk.length;
      if (this.collected > MAX_TEXT_BYTES) throw tooLarge(MAX_TEXT_BYTES, "The form's text");
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  async discardRest(): Promise<void> {
    while (this.received <= this.maxBytes && (await this.receive())) this.take(this.unread.length);
  }

  private take(bytes: number): Uint8Array {
    const taken = this.unread.subarray(0, bytes);
    this.unread = this.unread.subarray(bytes);
    return taken;
  }

  /** False at the end of the body. */
  private async receive(): Promise<boolean> {
    const { value } = await this.reader.read();
    if (!value) return false;
    this.received += value.length;
    if (this.received > this.maxBytes) throw tooLarge(this.maxBytes);
    this.unread = Buffer.concat([this.unread, value]);
    return true;
  }
}

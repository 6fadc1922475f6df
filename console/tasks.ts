import type { Readable } from "node:stream";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Batch, Deskhand, Entry, Task } from "../client/index.js";
import { forDisplay } from "../task/audit.js";
import { Hash } from "../task/log.js";
import type { Visitor } from "../task/roles.js";
import { type Receipt, SIGNALS } from "../task/signals.js";
import { State } from "../task/status.js";
import { TakeoverCommand } from "../task/takeover.js";
import type { Progress } from "../task/workflow.js";
import { liveView } from "./live-view.js";
import { tooLarge } from "./multipart.js";
import { admitted } from "./roles.js";
import { pageOfRows, RowsQuery, resultsFile } from "./rows.js";
import { startFromForm } from "./start.js";

export type TaskProgress = Progress & { workflowUrl?: string };

const ListQuery = z.object({
  state: State.optional(),
  prefix: z.string().optional(),
  page: z.string().optional(),
});
const LogQuery = z.object({
  from: Hash,
  after: Hash.optional(),
  limit: z.coerce.number().int().min(1).max(2000),
});

/** A file from the sandbox may be a page with a script, so it is never shown. The browser names it after the end of the address. */
const DOWNLOAD = { "content-type": "application/octet-stream", "content-disposition": "attachment" };

const Claim = SIGNALS.tell.pick({ by: true });

/** Several times the longest note that a signal takes. */
const MAX_SIGNAL_BYTES = 2 ** 18;

export function upTo(maxSize: number) {
  return bodyLimit({
    maxSize,
    onError: () => {
      throw tooLarge(maxSize);
    },
  });
}

export function taskRoutes(deskhand: Deskhand, workflowsUrl?: string) {
  // A handle caches its worker's last answer, so polling an idle task costs the worker nothing.
  const handles = new LRUCache<string, Batch>({ max: 200, memoMethod: (id) => deskhand.batch(id) });
  const taskOf = (c: Context) => handles.memo(c.req.param("id") ?? "");

  return new Hono()
    .get("/", async (c) => c.json(await deskhand.list(ListQuery.parse(c.req.query()))))
    .post("/", async (c) => c.json({ id: await startFromForm(deskhand, c.req.raw) }))
    .get("/:id", async (c) => {
      const task = taskOf(c);
      const workflowUrl = workflowsUrl && `${workflowsUrl}/${encodeURIComponent(task.id)}`;
      return json(c, { ...(await task.progress()), workflowUrl } satisfies TaskProgress);
    })
    .get("/:id/origin", async (c) => json(c, (await taskOf(c).origin()) ?? null))
    .get("/:id/log", async (c) => json(c, await readEntries(taskOf(c), LogQuery.parse(c.req.query()))))
    .get("/:id/rows", async (c) => json(c, await pageOfRows(taskOf(c), RowsQuery.parse(c.req.query()))))
    .get("/:id/images/:hash", async (c) => {
      const bytes = await taskOf(c).file({ hash: Hash.parse(c.req.param("hash")) });
      const type = { 137: "image/png", 255: "image/jpeg" }[bytes[0] ?? 0];
      if (!type) return c.notFound();
      return c.body(new Uint8Array(bytes), 200, {
        "content-type": type,
        "cache-control": "private, max-age=3600",
      });
    })
    .get("/:id/files/:hash/:name", async (c) => {
      const { bytes, stream } = await taskOf(c).openFile({ hash: Hash.parse(c.req.param("hash")) });
      const headers = { ...DOWNLOAD, "content-length": String(bytes) };
      // Hono drops the body of a HEAD request unread, and a visitor may have left while the file was fetched.
      if (c.req.method === "HEAD" || c.req.raw.signal.aborted) {
        stream.destroy();
        return c.body(null, 200, headers);
      }
      return c.body(webStreamOf(stream), 200, headers);
    })
    .get("/:id/results.csv", async (c) => c.body(new Uint8Array(await resultsFile(taskOf(c))), 200, DOWNLOAD))
    .get("/:id/live", liveView(taskOf))
    .post("/:id/errand", upTo(MAX_SIGNAL_BYTES), async (c) =>
      c.json(await taskOf(c).errand(TakeoverCommand.parse(await c.req.json()))),
    )
    .post("/:id/:command", upTo(MAX_SIGNAL_BYTES), async (c) => {
      const receipt = await steer(taskOf(c), c.req.param("command"), await c.req.json(), admitted(c).visitor);
      return c.json(receipt ?? {});
    });
}

/** For values that hold any JSON, whose type is too deep for `c.json` to follow. */
function json(c: Context, value: unknown) {
  return c.body(JSON.stringify(value), 200, { "content-type": "application/json" });
}

/** Like `Readable.toWeb`, whose type clashes with the DOM's where the page imports this file's types. */
function webStreamOf(stream: Readable): ReadableStream<Uint8Array> {
  const chunks: AsyncIterator<Uint8Array> = stream[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const next = await chunks.next();
      if (next.done) controller.close();
      else controller.enqueue(next.value);
    },
    cancel: () => void stream.destroy(),
  });
}

/** Up to `limit` entries that end with `from` and come later than `after`, oldest first. */
async function readEntries(task: Task, { from, after, limit }: z.infer<typeof LogQuery>): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of task.backFrom(from)) {
    if (entries.push(forDisplay(entry)) === limit || entry.parent === after) break;
  }
  return entries.reverse();
}

/** A user's command is recorded under their own name, whatever the request says. The owner may claim any name. */
function steer(task: Task, command: string, body: unknown, { name }: Visitor): Promise<Receipt | void> {
  const sender = name === undefined ? Claim.parse(body) : { by: name, signedIn: true };
  switch (command) {
    case "approve":
    case "deny": {
      const { request, ...options } = SIGNALS[command].parse(body);
      return task[command](request, { ...options, ...sender });
    }
    case "answer": {
      const { request, text } = SIGNALS.answer.parse(body);
      return task.answer(request, text, sender);
    }
    case "tell":
      return task.tell(SIGNALS.tell.parse(body).text, sender);
    case "pause":
    case "resume":
      return task[command]({ ...SIGNALS[command].parse(body), ...sender });
    case "cancel":
      return task.cancel(sender);
    default:
      throw new HTTPException(404, { message: "The console has no such address." });
  }
}

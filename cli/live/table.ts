import { randomInt } from "node:crypto";
import { text } from "node:stream/consumers";
import { serveOnLoopback } from "../../demo/loopback.js";
import type { TaskFile } from "../../task/spec.js";

const GOAL = `This is a test of the tools for web pages, so follow the steps to the letter. The row is the order {{order}}.
1. In one turn: call read_page, and then run_steps to fill the field Order. Do not save.
2. Call try_routine, with save true, on a routine of one part that opens this page, fills the field and saves. \
It needs no look-up of its own.
3. Finish.`;

const FORM = '<form method="post"><label>Order <input name="order"></label> <button>Save</button></form>';

/** A form on loopback and a table of one row for it, since only a row's model is offered `try_routine`. */
export async function startTableExercise() {
  const saved = new Set<string | null>();
  const server = await serveOnLoopback((request, response) => {
    const asked = new URL(request.url ?? "/", "http://page").searchParams.get("order");
    const answer = (status: number, body: string) =>
      response
        .writeHead(status, { "content-type": "text/html" })
        .end(`<!doctype html><title>Deskhand</title>${body}`);
    if (asked !== null) answer(saved.has(asked) ? 200 : 404, saved.has(asked) ? "Saved" : "Not found");
    else if (request.method !== "POST") answer(200, FORM);
    else
      text(request).then(
        (body) => {
          saved.add(new URLSearchParams(body).get("order"));
          answer(200, "Saved");
        },
        () => response.destroy(),
      );
  });
  // Rows and routines are remembered under the task's name, and each trial must begin with none.
  const number = randomInt(100_000, 1_000_000);
  const task = {
    name: `doctor-table-${number}`,
    goal: GOAL,
    open: server.url,
    display: "800x600",
    limits: { turns: 6 },
    table: { key: "order" },
    checks: [{ http: `${server.url}/?order={{order}}` }],
  } satisfies TaskFile;
  return { task, csv: `order\nA-${number}\n`, close: server.close };
}

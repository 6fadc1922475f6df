import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { stringify } from "yaml";
import { serveOnLoopback } from "../demo/loopback.js";
import { httpError, type Script, type Usage } from "../demo/scripted-model/index.js";
import { messageOf } from "../task/errors.js";
import { STATUS, writeCommands } from "./commands.js";
import { Printer } from "./printer.js";
import { parseReply } from "./reply.js";
import { type Turn, Turns } from "./turns.js";

/** Tools that run commands often end them after ten minutes. */
const PATIENCE_MS = 540_000;

export type Relay = Awaited<ReturnType<typeof startRelay>>;

/** Gives a script that hands each request to a person, who answers with the commands that it writes into the folder. */
export async function startRelay(path: string, { patienceMs = PATIENCE_MS } = {}) {
  const folder = resolve(path);
  mkdirSync(folder, { recursive: true });
  const turns = new Turns();
  const printer = new Printer(join(folder, "images"));
  const closing = new AbortController();
  const seen = new Set<number>();
  /** The turn that was printed last, which is the one that a reply answers. */
  let current: Turn | undefined;

  const script: Script = (request) =>
    turns.ask(request, AbortSignal.any([request.signal, closing.signal])).catch((error: unknown) => {
      if (!closing.signal.aborted) throw error;
      // A 400 is never retried, so the task ends and does not wait for nobody.
      return httpError(400, { message: "The relay has been closed." });
    });

  function take(written: string): void {
    const turn = current;
    if (!turn || turn.reply) throw new Error("No printed request waits for one. Call next.");
    const onUsage = (usage: Usage) => {
      const { conversation, number, printed } = turn;
      const entry = { conversation, turn: number, at: new Date(), usage, request: printed, reply: written };
      appendFileSync(join(folder, "transcript.yaml"), stringify([entry], { lineWidth: 0 }));
    };
    turns.answer(turn, { ...parseReply(written, turn.body), onUsage });
  }

  function print(turn: Turn): string {
    const { conversation, number, body } = turn;
    turn.printed ??= `=== Conversation ${conversation}, turn ${number} ===\n${printer.print(body, !seen.has(conversation))}\n`;
    seen.add(conversation);
    current = turn;
    return turn.printed;
  }

  async function serveCommand(incoming: IncomingMessage, response: ServerResponse, isReply: boolean) {
    const written = await text(incoming);
    try {
      if (isReply) take(written);
    } catch (error) {
      response.writeHead(STATUS.notTaken).end(`The reply was not taken. ${messageOf(error)}\n`);
      return;
    }
    const over = new AbortController();
    const timer = setTimeout(() => over.abort(), patienceMs);
    response.once("close", () => over.abort());
    const turn = await turns.next(current, over.signal).catch(() => undefined);
    clearTimeout(timer);
    if (turn) response.writeHead(STATUS.request).end(print(turn));
    else
      response
        .writeHead(STATUS.nothingYet)
        .end(`${isReply ? "The reply was taken. " : ""}No request has come yet: call next again.\n`);
  }

  // Only who can read the commands knows this, so other users of the machine cannot see or answer a request.
  const token = randomUUID();
  const server = await serveOnLoopback((incoming, response) => {
    const isReply = incoming.url === `/${token}/reply`;
    if (!isReply && incoming.url !== `/${token}/next`) response.writeHead(404).end();
    else serveCommand(incoming, response, isReply).catch(() => response.destroy());
  });
  writeCommands(folder, `${server.url}/${token}`);

  return {
    folder,
    script,
    /** For the scripted model's option of that name, so that a person's pace does not make its cache expire. */
    now: turns.now,
    async close() {
      closing.abort();
      await server.close();
    },
  };
}

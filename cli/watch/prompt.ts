import { clearLine, cursorTo } from "node:readline";
import { createInterface, type Interface } from "node:readline/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Decision } from "../../task/log.js";
import { type Request, wantsAnswer } from "../../task/status.js";
import { type Style, say } from "../terminal.js";

/** Keys that arrive this soon were typed before the request could be read, perhaps for an earlier one. */
const TYPE_AHEAD_MS = 400;

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY;
}

/** What a line at the prompt decides, if anything. Only a plain yes approves. */
export function readDecision(request: Request, line: string): Decision | undefined {
  const text = line.trim();
  if (wantsAnswer(request)) return text ? { request: request.id, verdict: "answer", text } : undefined;
  if (/^y(es)?$/i.test(text)) return { request: request.id, verdict: "approve" };
  if (request.always && /^a(lways)?$/i.test(text))
    return { request: request.id, verdict: "approve", always: true };
  const denial = /^no?(?:[\s,.:]+(.*))?$/i.exec(text);
  return denial ? { request: request.id, verdict: "deny", text: denial[1] || undefined } : undefined;
}

/** The terminal's last line, with progress scrolling by above it. */
export class Prompt {
  #asking: Interface | undefined;

  say(text: string, style?: Style): void {
    this.#clear();
    say(text, style);
    this.#asking?.prompt(true);
  }

  /** Asks until the person decides. Undefined where they press Ctrl-D, or `signal` withdraws the question. */
  async ask(request: Request, signal: AbortSignal): Promise<Decision | undefined> {
    await discardTypeAhead();
    if (signal.aborted) return undefined;
    const prompt = wantsAnswer(request)
      ? `Your answer to ${request.id}: `
      : `Approve ${request.id}? (y, ${request.always ? "a for always, " : ""}or n with a reason) `;
    const lines = createInterface({ input: process.stdin, output: process.stderr, prompt, historySize: 0 });
    const close = () => {
      this.#clear();
      this.#asking = undefined;
      lines.close();
    };
    signal.addEventListener("abort", close);
    // In raw mode Ctrl-C arrives as a key, so the signal is raised here.
    lines.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    this.#asking = lines;
    lines.prompt();
    try {
      for await (const line of lines) {
        const decision = readDecision(request, line);
        if (decision) return decision;
        lines.prompt(true);
      }
      return undefined;
    } finally {
      signal.removeEventListener("abort", close);
      close();
    }
  }

  #clear(): void {
    if (!this.#asking) return;
    clearLine(process.stderr, 0);
    cursorTo(process.stderr, 0);
  }
}

async function discardTypeAhead(): Promise<void> {
  const sink = createInterface({ input: process.stdin, terminal: true });
  sink.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  await sleep(TYPE_AHEAD_MS);
  sink.close();
}

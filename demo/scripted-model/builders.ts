import type { BetaStopReason } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Action, Region } from "../../task/action.js";
import type { Call, HttpError, Reply } from "./script.js";

// Actions. Those without a builder are written out: `{ action: "scroll", ... }`.
export const screenshot = (): Action => ({ action: "screenshot" });
export const zoom = (...region: Region): Action => ({ action: "zoom", region });
export const click = (x: number, y: number): Action => ({ action: "left_click", coordinate: [x, y] });
export const type = (text: string): Action => ({ action: "type", text });
export const key = (chord: string): Action => ({ action: "key", text: chord });
export const wait = (seconds: number): Action => ({ action: "wait", duration: seconds });
export const open = (target: string): Action => ({ action: "open", target });
export const bash = (command: string): Action => ({ action: "bash", command });

// Deskhand's own tools.
export const requestApproval = (action: string): Call => ({ tool: "request_approval", input: { action } });
export const askHuman = (question: string): Call => ({ tool: "ask_human", input: { question } });
export const saveProgress = (notes: string): Call => ({ tool: "save_progress", input: { notes } });
export const finish = (summary = "Done.", more: { success?: boolean; output?: unknown } = {}): Call => ({
  tool: "finish",
  input: { success: true, summary, ...more },
});

// Replies. A script may also give a bare call or a list of calls.
export const reply = (narration: string, ...calls: Call[]): Reply => ({ narration, calls });
/** Text and no call. Without text, the reply has no content at all. */
export const say = (text: string): Reply => ({ text, calls: [] });

// Faults.
export const httpError = (status: number, more: Omit<HttpError, "status"> = {}): HttpError => ({
  status,
  ...more,
});
export const stopWith = (stop: BetaStopReason, ...calls: Call[]): Reply => ({ stop, calls });
/** `max_tokens` in the middle of the last call. */
export const cutOff = (...calls: Call[]): Reply => stopWith("max_tokens", ...calls);
/** An `overloaded_error` event in the middle of the last call. */
export const streamError = (...calls: Call[]): Reply => ({ breaks: 529, calls });
/** The connection dies in the middle of the last call. */
export const dropConnection = (...calls: Call[]): Reply => ({ breaks: "connection", calls });

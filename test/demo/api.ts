import Anthropic from "@anthropic-ai/sdk";
import { afterEach } from "@jest/globals";
import sharp from "sharp";
import { screenshot, startScriptedModel } from "../../demo/scripted-model/index.js";

export const TOOLSET = { type: "computer_toolset_20260801" };
export const legacy = (type) => ({ type, name: "computer", display_width_px: 1280, display_height_px: 800 });
export const custom = (name, schema = {}) => ({ name, input_schema: { type: "object", ...schema } });
export const text = (words, more = {}) => ({ type: "text", text: words, ...more });
export const user = (...content) => ({ role: "user", content });
export const assistant = (...content) => ({ role: "assistant", content });

export const tokens = (value) => ({ type: "input_tokens", value });

/** What asks for old results to be cleared: by default, all but one at the fifth screenshot. */
export function clearing(more = {}) {
  const keep = { type: "tool_uses", value: 1 };
  const edit = { type: "clear_tool_uses_20250919", trigger: tokens(11_000), keep, ...more };
  return { betas: ["context-management-2025-06-27"], context_management: { edits: [edit] } };
}

export async function image(width, height, background = "white") {
  const png = await sharp({ create: { width, height, channels: 3, background } })
    .png()
    .toBuffer();
  return { type: "image", source: { type: "base64", media_type: "image/png", data: png.toString("base64") } };
}

/** A reply and the message that answers each of its calls with `content`. */
export function answered(message, content = [text("OK")]) {
  const results = message.content
    .filter((block) => block.type === "tool_use")
    .map(({ id, toolset_name }) => ({ type: "tool_result", tool_use_id: id, toolset_name, content }));
  return [assistant(...message.content), user(...results)];
}

export const BASE = {
  model: "claude-opus-5-6",
  max_tokens: 4000,
  tools: [TOOLSET],
  messages: [user(text("Go."))],
};

const running = [];
afterEach(() => Promise.all(running.splice(0).map((model) => model.close())));

/** A scripted model that closes after the test, and `send`, which streams a request through the real SDK. */
export async function start(script = () => screenshot(), options = {}) {
  const model = await startScriptedModel({ script, ...options });
  running.push(model);
  const client = new Anthropic({ baseURL: model.url, apiKey: model.apiKey, maxRetries: 0 });
  const send = (params = {}) => client.beta.messages.stream({ ...BASE, ...params }).finalMessage();
  /** The messages after `turns` turns, each call answered with `content`. */
  async function converse(turns, params = {}, content = [text("OK")]) {
    const messages = [...(params.messages ?? BASE.messages)];
    for (let turn = 0; turn < turns; turn++)
      messages.push(...answered(await send({ ...params, messages }), content));
    return messages;
  }
  return { ...model, client, send, converse };
}

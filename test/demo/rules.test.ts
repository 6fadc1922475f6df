import Anthropic from "@anthropic-ai/sdk";
import { describe, expect, test } from "@jest/globals";
import { MEMBERS } from "../../task/action.js";
import { assistant, BASE, clearing, custom, image, legacy, start, TOOLSET, text, user } from "./api.js";

const MARK = { cache_control: { type: "ephemeral" } };
const OLD = {
  model: "claude-opus-4-6",
  tools: [legacy("computer_20251124")],
  betas: ["computer-use-2025-11-24"],
};
const pixel = await image(1, 1);

const toolset = (more) => ({ tools: [{ ...TOOLSET, ...more }] });
const call = (more = {}) => ({
  type: "tool_use",
  id: "a",
  name: "screenshot",
  input: {},
  toolset_name: "computer",
  ...more,
});
const result = (more = {}) => ({
  type: "tool_result",
  tool_use_id: "a",
  toolset_name: "computer",
  content: "OK",
  ...more,
});
const after = (...messages) => ({ messages: [...BASE.messages, ...messages] });
const exchange = (...answer) => after(assistant(call()), user(...answer));
const withData = (data) => ({ ...pixel, source: { ...pixel.source, data } });
const HALT = "Not executed: an earlier computer action in this turn failed.";
const allOff = Object.fromEntries(MEMBERS.map((name) => [name, { enabled: false }]));
const [wide, large, noisy] = [await image(2001, 10), await image(2400, 1600), await image(300, 300, "red")];

const REFUSED = [
  [
    "a field of an older version on the toolset",
    toolset({ enable_zoom: true }),
    "tools.0.enable_zoom: Extra inputs",
  ],
  ["an unknown member", toolset({ configs: { hover: { enabled: false } } }), "configs.hover"],
  ["no enabled member", toolset({ configs: allOff }), "members are disabled"],
  ["the toolset twice", { tools: [TOOLSET, TOOLSET] }, "declared twice"],
  ["another tool named computer", { tools: [TOOLSET, custom("computer")] }, "declared twice"],
  ["an old version on a new model", { ...OLD, model: BASE.model }, "does not support"],
  ["the toolset on an old model", { model: OLD.model }, "does not support"],
  ["an old version without its beta", { ...OLD, betas: [] }, "needs the beta"],
  ["the retired version", { tools: [legacy("computer_20241022")] }, "tools.0.type"],
  ["a forced tool", { tool_choice: { type: "any" } }, "tool_choice"],
  [
    "a non-standard keyword",
    { tools: [custom("f", { properties: { a: { anyOf: [{ nullable: true }] } } })] },
    "anyOf.0.nullable",
  ],
  ["an unanswered call", exchange(text("Hello")), "without tool_result"],
  [
    "a call answered a message late",
    after(assistant(call(), call({ id: "b" })), user(result()), user(result({ tool_use_id: "b" }))),
    "immediately after: b",
  ],
  ["text before the results", exchange(text("Hello"), result()), "without tool_result"],
  ["a result without a call", exchange(result(), result()), "unexpected tool_use_id"],
  ["a call's id twice", after(assistant(call(), call()), user(result())), "must be unique"],
  [
    "a member's result without toolset_name",
    exchange(result({ toolset_name: undefined })),
    "must be computer",
  ],
  [
    "toolset_name on an ordinary result",
    after(assistant(call({ toolset_name: undefined })), user(result())),
    "must be absent",
  ],
  [
    "a document in a member's result",
    exchange(result({ content: [{ type: "document" }] })),
    "content.0.type",
  ],
  ["an empty error", exchange(result({ is_error: true, content: "" })), "cannot be empty"],
  ["an image in an error", exchange(result({ is_error: true, content: [pixel] })), "of type text"],
  ["more than the halt text", exchange(result({ content: [text(HALT), text("Saved.")] })), "halt text alone"],
  ["half a surrogate pair", exchange(result({ content: "😎".slice(0, 1) })), "surrogate"],
  ["an empty text block", { messages: [user(text(""))] }, "non-whitespace"],
  ["an empty message", after(assistant(), user(text("Well?"))), "non-empty"],
  ["a member's image over the ceiling", exchange(result({ content: [large] })), "4784 tokens"],
  [
    "an image that is cut short",
    { messages: [user(withData(noisy.source.data.slice(0, 400)))] },
    "media_processing_failed",
  ],
  [
    "an image of another type than it claims",
    { messages: [user({ ...pixel, source: { ...pixel.source, media_type: "image/jpeg" } })] },
    "but is image/png",
  ],
  [
    "a side over 2,000 among 21 images",
    { messages: [user(wide, ...Array(20).fill(pixel))] },
    "image_dimensions_too_large",
  ],
  ["601 images", { messages: [user(...Array(601).fill(pixel))] }, "too many images"],
  [
    "101 images on a 200K model",
    { model: "claude-haiku-4-5", tools: [], messages: [user(...Array(101).fill(pixel))] },
    "too many images",
  ],
  ["a prefill", after(assistant(text("I"))), "prefill"],
  [
    "input over the context window",
    { model: "claude-haiku-4-5", tools: [], system: "word".repeat(200_001) },
    "prompt is too long",
  ],
  [
    "adaptive thinking on a model without it",
    { model: "claude-haiku-4-5", tools: [], thinking: { type: "adaptive", display: "summarized" } },
    "thinking.type",
  ],
  ["an effort that the model lacks", { ...OLD, output_config: { effort: "xhigh" } }, "effort"],
  ["clearing without its beta", { ...clearing(), betas: [] }, "needs the beta"],
  ["five cache marks", { system: Array(5).fill(text("a", MARK)) }, "found 5"],
  ["a sampling parameter", { temperature: 1 }, "temperature"],
  ["more output than the model gives", { max_tokens: 128_001 }, "max_tokens"],
].map(([what, params, says]) => ({ what, params, says }));

const ACCEPTED = [
  ["a large image outside a member's result", { messages: [user(large)] }],
  ["a side over 2,000 among 20 images", { messages: [user(wide, ...Array(19).fill(pixel))] }],
  ["text after the results", exchange(result(), text("Hello"))],
  [
    "a property named like no keyword",
    { tools: [custom("f", { properties: { nullable: { enum: [{ x: 1 }] } } })] },
  ],
  ["a dated model id", { model: "claude-haiku-4-5-20251001", tools: [] }],
].map(([what, params]) => ({ what, params }));

describe("the scripted model", () => {
  test.each(REFUSED)("refuses $what", async ({ params, says }) => {
    const { send, refusals } = await start();
    await expect(send(params)).rejects.toMatchObject({
      status: 400,
      type: "invalid_request_error",
      message: expect.stringContaining(says),
    });
    expect(refusals).toHaveLength(1);
  });

  test.each(ACCEPTED)("accepts $what", async ({ params }) => {
    const { send } = await start();
    expect((await send(params)).stop_reason).toBe("tool_use");
  });

  test("refuses a wrong key", async () => {
    const { url } = await start();
    const request = new Anthropic({ baseURL: url, apiKey: "wrong", authToken: null }).beta.messages.create(
      BASE,
    );
    await expect(request).rejects.toMatchObject({ status: 401, type: "authentication_error" });
  });

  test("refuses an unlisted model", async () => {
    const { send } = await start();
    await expect(send({ model: "other" })).rejects.toMatchObject({ status: 404 });
  });

  test("refuses a body over the limit that it was given", async () => {
    const { send } = await start(undefined, { bodyLimit: 1000 });
    await expect(send({ system: "x".repeat(3e6) })).rejects.toMatchObject({
      status: 413,
      type: "request_too_large",
    });
    expect((await send()).stop_reason).toBe("tool_use");
  });
});

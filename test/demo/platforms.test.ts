import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import { AnthropicFoundry } from "@anthropic-ai/foundry-sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { describe, expect, test } from "@jest/globals";
import { click, httpError, once, streamError } from "../../demo/scripted-model/index.js";
import { CLOUDS } from "../support/clouds.js";
import { answered, BASE, clearing, legacy, start, text, user } from "./api.js";

// Each has explicit credentials, so that no SDK goes looking for the machine's own.
const CLIENTS = {
  bedrock: (url, key) =>
    new AnthropicBedrock({
      baseURL: url,
      apiKey: null,
      awsAccessKey: key,
      awsSecretKey: "any",
      maxRetries: 0,
    }),
  vertex: (url, key) =>
    new AnthropicVertex({
      baseURL: `${url}/v1`,
      region: "global",
      projectId: "project",
      authClient: { getRequestHeaders: async () => new Headers({ authorization: `Bearer ${key}` }) },
      maxRetries: 0,
    }),
  foundry: (url, key) => new AnthropicFoundry({ baseURL: `${url}/anthropic/`, apiKey: key, maxRetries: 0 }),
};

async function on(platform, script = () => click(1, 2), key = "") {
  const model = await start(script, { platforms: CLOUDS });
  const client = CLIENTS[platform](model.url, key || model.apiKey);
  const id = platform === "bedrock" ? `global.anthropic.${BASE.model}` : BASE.model;
  const send = (params = {}) => client.beta.messages.stream({ ...BASE, model: id, ...params }).finalMessage();
  return { ...model, send };
}

describe.each([
  ["bedrock", 403, 20, "serviceUnavailableException"],
  ["vertex", 401, 30, "overloaded_error"],
  ["foundry", 401, 32, "overloaded_error"],
])("%s, through its own SDK", (platform, unauthorized, megabytes, overloaded) => {
  test("streams a conversation, betas included", async () => {
    const { send, requests } = await on(platform);
    const params = clearing();
    const messages = [...BASE.messages, ...answered(await send(params))];
    const { content } = await send({ ...params, messages });
    expect(content.at(-1)).toMatchObject({ name: "left_click", input: { coordinate: [1, 2] } });
    expect(requests[1]).toMatchObject({ platform, betas: params.betas, turn: 2 });
  });

  test(`refuses a wrong key with ${unauthorized}`, async () => {
    const { send } = await on(platform, undefined, "wrong");
    await expect(send()).rejects.toMatchObject({ status: unauthorized });
  });

  test(`refuses a body over ${megabytes} MB`, async () => {
    const { send } = await on(platform);
    const messages = [user(text("x".repeat(megabytes * 1e6)))];
    await expect(send({ messages })).rejects.toMatchObject({ status: 413 });
  });

  test("reports errors before and inside a stream", async () => {
    const { send } = await on(
      platform,
      once(httpError(429, { message: "Slow down" }), streamError(click(1, 2))),
    );
    await expect(send()).rejects.toMatchObject({
      status: 429,
      message: expect.stringContaining("Slow down"),
    });
    await expect(send()).rejects.toMatchObject({ status: undefined, type: overloaded });
  });
});

describe("Bedrock alone", () => {
  const old = { tools: [legacy("computer_20251124")], betas: ["computer-use-2025-11-24"] };

  test("takes the older tool version on a 5.5 model", async () => {
    const [bedrock, vertex] = [await on("bedrock"), await on("vertex")];
    const { stop_reason } = await bedrock.send({ ...old, model: "us.anthropic.claude-opus-5-5" });
    expect(stop_reason).toBe("tool_use");
    await expect(vertex.send({ ...old, model: "claude-opus-5-5" })).rejects.toThrow("does not support");
  });

  test("needs its own model ids, and its own API version before 4.7", async () => {
    const { send } = await on("bedrock");
    await expect(send({ model: BASE.model })).rejects.toMatchObject({ status: 404 });
    const params = { ...old, model: "global.anthropic.claude-opus-4-5-20251101-v1:0" };
    await expect(send(params)).rejects.toThrow("bedrock-2023-05-31");
    expect((await send({ ...params, anthropic_version: "bedrock-2023-05-31" })).stop_reason).toBe("tool_use");
  });

  test("refuses automatic caching and an image over 5 MB", async () => {
    const { send } = await on("bedrock");
    await expect(send({ cache_control: { type: "ephemeral" } })).rejects.toThrow("cache_control");
    const source = { type: "base64", media_type: "image/png", data: "A".repeat(5_000_004) };
    await expect(send({ messages: [user({ type: "image", source })] })).rejects.toThrow("image exceeds");
  });
});

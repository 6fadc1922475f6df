import { once as event } from "node:events";
import { describe, expect, test } from "@jest/globals";
import {
  bash,
  click,
  cutOff,
  dropConnection,
  finish,
  httpError,
  inOrder,
  key,
  once,
  open,
  reply,
  say,
  screenshot,
  stopWith,
  streamError,
  type,
  zoom,
} from "../../demo/scripted-model/index.js";
import { MEMBERS } from "../../task/action.js";
import { answered, BASE, custom, image, legacy, start, TOOLSET, text, user } from "./api.js";

const calls = (message) =>
  message.content
    .filter((block) => block.type === "tool_use")
    .map(({ name, input, toolset_name }) => [toolset_name, name, input]);

describe("a reply", () => {
  const script = () =>
    reply(
      "Filling it in.",
      click(1, 2),
      { ...key("Tab"), repeat: 2 },
      open("calc"),
      bash("ls"),
      finish("Typed 测试 😎."),
    );
  const ours = [
    [undefined, "open", { target: "calc" }],
    [undefined, "bash", { command: "ls" }],
    [undefined, "finish", { success: true, summary: "Typed 测试 😎." }],
  ];

  test("comes as members of the toolset, with its narration as thinking", async () => {
    const { send } = await start(script);
    const message = await send({ thinking: { type: "adaptive", display: "summarized" } });
    expect(message.stop_reason).toBe("tool_use");
    expect(message.content[0]).toMatchObject({ type: "thinking", thinking: "Filling it in." });
    expect(calls(message)).toEqual([
      ["computer", "left_click", { coordinate: [1, 2] }],
      ["computer", "key", { text: "Tab", repeat: 2 }],
      ...ours,
    ]);
  });

  test.each([
    ["claude-sonnet-4-6", "computer_20251124", "computer-use-2025-11-24"],
    ["claude-haiku-4-5", "computer_20250124", "computer-use-2025-01-24"],
  ])("comes to %s as calls of %s, with its narration as text", async (model, version, beta) => {
    const { send } = await start(script);
    const message = await send({ model, tools: [legacy(version)], betas: [beta] });
    expect(message.content[0]).toMatchObject({ type: "text", text: "Filling it in." });
    const tab = [undefined, "computer", { action: "key", text: "Tab" }];
    expect(calls(message)).toEqual([
      [undefined, "computer", { action: "left_click", coordinate: [1, 2] }],
      tab,
      tab,
      ...ours,
    ]);
  });

  test("keeps its thinking to itself unless asked to display it", async () => {
    const { send } = await start(script);
    expect((await send()).content[0]).toMatchObject({ type: "thinking", thinking: "" });
  });

  test("streams a member's input whole, after an empty delta", async () => {
    const { client } = await start(() => type("a text that is longer than one fragment"));
    const deltas = [];
    for await (const { delta } of await client.beta.messages.create({ ...BASE, stream: true })) {
      if (delta?.type === "input_json_delta") deltas.push(delta.partial_json);
    }
    expect(deltas).toEqual(["", '{"text":"a text that is longer than one fragment"}']);
  });

  test("can hold a malformed call, text alone, or nothing", async () => {
    const raw = { name: "computer", input: { actions: "[" } };
    const { send } = await start(once({ raw }, once(say("Shall I?"), say(""))));
    expect(calls(await send())).toEqual([[undefined, "computer", raw.input]]);
    expect((await send()).content.at(-1)).toMatchObject({ text: "Shall I?" });
    expect(await send()).toMatchObject({ stop_reason: "end_turn", content: [] });
  });
});

describe("inOrder", () => {
  const script = inOrder([[click(1, 2), type("a")], finish()]);

  test("gives a repeated request the same reply", async () => {
    const { send, converse } = await start(script);
    const messages = await converse(1);
    expect(calls(await send({ messages }))).toEqual([[undefined, "finish", expect.anything()]]);
    expect(calls(await send())).toHaveLength(2);
  });

  test("spreads a batch over turns where only one call is allowed", async () => {
    const { converse } = await start(script);
    const messages = await converse(3, { tool_choice: { type: "auto", disable_parallel_tool_use: true } });
    const names = messages
      .map((message) => calls(message).map(([, name]) => name))
      .filter((batch) => batch.length);
    expect(names).toEqual([["left_click"], ["type"], ["finish"]]);
  });

  test("says so, to the client and in refusals, when it runs out", async () => {
    const { converse, refusals } = await start(script);
    await expect(converse(3)).rejects.toThrow("There is no reply for turn 3");
    expect(refusals).toEqual([{ status: 400, message: expect.stringContaining("The script threw") }]);
  });
});

describe("a fault", () => {
  test("as an HTTP error has its headers and code, and is no refusal", async () => {
    const fault = httpError(429, { code: "enforced_spend_limit_reached", headers: { "retry-after": "7" } });
    const { send, refusals } = await start(once(fault, screenshot()));
    const error = await send().catch((thrown) => thrown);
    expect(error).toMatchObject({ status: 429, type: "rate_limit_error", errorCode: fault.code });
    expect(error.headers.get("retry-after")).toBe("7");
    expect((await send()).stop_reason).toBe("tool_use");
    expect(refusals).toEqual([]);
  });

  test("in mid-stream has a type and no status", async () => {
    const { send } = await start(() => streamError(click(1, 2), type("abc")));
    await expect(send()).rejects.toMatchObject({ status: undefined, type: "overloaded_error" });
  });

  test("can drop the connection after the stream began", async () => {
    const { client } = await start(() => dropConnection(click(1, 2)));
    const stream = client.beta.messages.stream(BASE);
    await expect(stream.finalMessage()).rejects.toThrow("Connection error");
    expect(stream.response.status).toBe(200);
  });

  test("can cut the last call short, or give any stop reason", async () => {
    const { send } = await start(once(cutOff(click(1, 2), type("abcdefghijklmnop")), stopWith("refusal")));
    const message = await send();
    expect(message.stop_reason).toBe("max_tokens");
    expect(calls(message).map(([, , input]) => input)).toEqual([{ coordinate: [1, 2] }, {}]);
    expect(await send()).toMatchObject({ stop_reason: "refusal", stop_details: { type: "refusal" } });
  });
});

describe("a script", () => {
  test("sees the turn, the results, the user's words and the latest screenshot", async () => {
    let view;
    const { send } = await start((request) => {
      view = request;
      return zoom(0, 0, 9, 9);
    });
    const [whole, detail] = [await image(64, 40), await image(9, 9)];
    const opening = user(text("The goal."), whole);
    const [call, results] = answered(await send({ messages: [opening] }), [text("Here."), detail]);
    await send({ messages: [opening, call, user(...results.content, text("Call save_progress now."))] });
    expect(view).toMatchObject({
      turn: 2,
      opening: "The goal.",
      userText: "Call save_progress now.",
      wantsNotes: true,
      look: false,
      results: [
        {
          name: "zoom",
          input: { region: [0, 0, 9, 9] },
          text: "Here.",
          isError: false,
          image: detail.source.data,
        },
      ],
    });
    expect(view.screenshot.toString("base64")).toBe(whole.source.data);
  });

  test("can tell a conversation that only looks, on any tool version", async () => {
    const { send, requests } = await start();
    const acting = MEMBERS.filter((name) => name !== "screenshot" && name !== "zoom");
    const configs = Object.fromEntries(acting.map((name) => [name, { enabled: false }]));
    const old = { model: "claude-opus-4-7", betas: ["computer-use-2025-11-24"] };
    await send({ tools: [{ ...TOOLSET, configs }] });
    await send({ ...old, tools: [legacy("computer_20251124"), custom("finish")] });
    await send({ ...old, tools: [legacy("computer_20251124"), custom("finish"), custom("open")] });
    expect(requests.map((request) => request.look)).toEqual([true, true, false]);
  });

  test("hears when its client leaves", async () => {
    let heard = Promise.resolve([]);
    const { client, refusals } = await start(async ({ signal }) => {
      heard = event(signal, "abort");
      stream.abort();
      await heard;
      throw signal.reason;
    });
    const stream = client.beta.messages.stream(BASE);
    await expect(stream.finalMessage()).rejects.toThrow(/aborted/);
    await heard;
    expect(refusals).toEqual([]);
  });
});

test("a request is kept as a summary with its times, and whole only when asked", async () => {
  const [plain, keeping] = [await start(), await start(undefined, { keepBodies: true })];
  await plain.send();
  await keeping.send();
  await plain.close();
  const [record] = plain.requests;
  expect(record).toMatchObject({ status: 200, turn: 1, model: BASE.model, images: 0 });
  expect(record.firstByteAt).toBeLessThanOrEqual(record.lastByteAt);
  expect(record.lastByteAt).toBeLessThanOrEqual(record.endedAt);
  expect(record.body).toBeUndefined();
  expect(keeping.requests[0].body).toEqual({ ...BASE, stream: true });
});

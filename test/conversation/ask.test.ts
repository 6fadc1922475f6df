import { describe, expect, test } from "@jest/globals";
import { ApiFailure } from "../../activities/model/api-failure.js";
import { createAsk } from "../../activities/model/ask.js";
import { priceUsage } from "../../conversation/usage.js";
import { serveOnLoopback } from "../../demo/loopback.js";
import * as says from "../../demo/scripted-model/index.js";
import { textPart } from "../../task/log.js";
import { NO_USAGE } from "../../task/status.js";
import {
  addTurn,
  configOf,
  loadImage,
  screen,
  scripted,
  sessionOf,
  storeImage,
  talker,
  talkTo,
} from "./fixtures.js";

const { click, httpError, stopWith } = says;

async function askOnce(answer) {
  return talkTo(await scripted(() => answer))(sessionOf(configOf()));
}

/** Asks a server that is no Messages API. */
async function askServer(handler, session = sessionOf(configOf())) {
  const { url, close } = await serveOnLoopback(handler);
  return talker({ apiKey: "key", baseUrl: url })(session).finally(close);
}

test.each(["claude-opus-5-6", "claude-sonnet-4-6", "claude-haiku-4-5"])(
  "%s gets the screenshot's own bytes, and its reply is read in its own tool version",
  async (name) => {
    const config = configOf({ model: name });
    const image = await screen(config.view);
    let seen;
    const model = await scripted((view) => {
      seen = view.screenshot;
      return says.reply("Filling it in.", click(10, 20), says.type("测试 😎"));
    });
    expect(await talkTo(model)(sessionOf(config, [textPart("Go."), image]))).toMatchObject({
      kind: "reply",
      narration: "Filling it in.",
      calls: [{ intent: { action: click(10, 20) } }, { intent: { action: says.type("测试 😎") } }],
      usage: { cacheWrite: model.requests[0].usage.cache_creation_input_tokens },
    });
    expect(seen).toEqual(await loadImage(image));
  },
);

test("an image is read once, however many requests hold it", async () => {
  const model = await scripted(() => click(1, 1));
  const ask = createAsk({ apiKey: model.apiKey, baseUrl: model.url }, "anthropic");
  const config = configOf();
  const session = sessionOf(config);
  const read = [];
  for (const shade of [1, 2, 1, 3]) {
    addTurn(session, [await screen(config.view, shade)]);
    const load = (image) => loadImage(read[read.push(image) - 1]);
    const { requestBytes } = await ask(session, load, new AbortController().signal);
    expect(Math.abs(requestBytes - model.requests.at(-1).bytes)).toBeLessThan(100);
  }
  expect(read).toHaveLength(3);
  expect(model.requests.map(({ images }) => images)).toEqual([1, 2, 3, 4]);
});

test.each([says.say("Shall I pay?"), says.say(""), says.say(" \n"), says.reply("Only thinking.")])(
  "a reply without calls is a reply, and the conversation goes on (%#)",
  async (answer) => {
    const talk = talkTo(await scripted(says.inOrder([answer, click(1, 1)])));
    const session = sessionOf(configOf());
    expect(await talk(session)).toMatchObject({ kind: "reply", calls: [] });
    expect(await talk(session)).toMatchObject({ calls: [{ name: "left_click" }] });
  },
);

test.each([
  ["cut_off", /cut off/, says.cutOff(click(1, 1), says.type("half of this"))],
  ["cut_off", /cut off/, says.cutOff(says.finish("half of this"))],
  ["broken", /overloaded_error.*request id req_/, says.streamError(click(1, 1), click(2, 2))],
  ["broken", /broke off.*request id req_/, says.dropConnection(click(1, 1), click(2, 2))],
  ["broken", /schema_enforcement_failed/, stopWith("schema_enforcement_failed", click(1, 1))],
  ["broken", /without asking/, stopWith("end_turn", click(1, 1))],
  ["overflow", /context window/, stopWith("model_context_window_exceeded", click(1, 1))],
  ["refused", /refused to go on: general_harms/, stopWith("refusal", click(1, 1))],
  ["refused", /stopped the reply.*invalid_request_error/, { breaks: 400, calls: [click(1, 1)] }],
  ["refused", /pause_turn/, stopWith("pause_turn", click(1, 1))],
  ["refused", /never_seen/, stopWith("never_seen", click(1, 1))],
])("a reply is discarded as %s (%s), with its price and none of its calls", async (cause, why, answer) => {
  const event = await askOnce(answer);
  expect(event).toEqual({
    kind: "discarded",
    cause,
    why: expect.stringMatching(why),
    usage: expect.anything(),
  });
  expect(event.usage.usd).toBeGreaterThan(0.01);
});

test("a stream that breaks is priced with the output that had arrived", async () => {
  const { usage } = await askOnce({
    narration: "one".repeat(1000),
    calls: [click(1, 1)],
    breaks: "connection",
  });
  expect(usage.output).toBeGreaterThanOrEqual(1000);
  expect(usage.output).toBeLessThan(1100);
});

test.each([
  httpError(413),
  httpError(400, { message: "prompt is too long: 1000001 tokens > 1000000 maximum" }),
  httpError(400, { message: "messages: too many images: 601 > 600" }),
  httpError(400, { message: "messages.1.content.0: this block is bound to a different conversation" }),
  httpError(400, {
    message: "messages.1.content.1: `thinking` blocks in the latest assistant message cannot be modified.",
  }),
])("a new session is to mend %j", async (answer) => {
  expect(await askOnce(answer)).toMatchObject({ kind: "discarded", cause: "overflow", usage: NO_USAGE });
});

test("a request past the platform's limit is not even sent", async () => {
  const model = await scripted(() => click(1, 1));
  const config = configOf(
    { model: "small" },
    { custom: { small: { like: "claude-opus-5-6", requestBytes: 1e6 } } },
  );
  const session = sessionOf(config, [storeImage(Buffer.alloc(750_000), config.view)]);
  expect(await talkTo(model)(session)).toMatchObject({ cause: "overflow" });
  expect(model.requests).toEqual([]);
});

describe("under a large body", () => {
  const large = () => sessionOf(configOf(), [storeImage(Buffer.alloc(8_000_000), { width: 1, height: 1 })]);
  const hangUp = (request) => request.socket.resetAndDestroy();
  const answer = (status) => (_request, response) => response.writeHead(status).end("<h1>No</h1>");
  /** A gateway with one way for large bodies, and another for small ones. */
  const gateway = (onLarge, onSmall) => (request, response) =>
    (request.headers["content-length"] > 1e6 ? onLarge : onSmall)(request, response);

  test.each([
    ["sends its 413 before the upload ends", answer(413)],
    ["hangs up in mid-upload", hangUp],
  ])("a gateway that %s is an overflow", async (_, refuse) => {
    expect(await askServer(gateway(refuse, answer(400)), large())).toMatchObject({ cause: "overflow" });
  });

  test.each([
    ["hangs up on", hangUp],
    ["fails", answer(502)],
  ])("a gateway that also %s a small request is waited out", async (_, onSmall) => {
    await expect(askServer(gateway(hangUp, onSmall), large())).rejects.toMatchObject({ handling: "retry" });
  });

  test("one broken connection does not end the session", async () => {
    const fates = [
      hangUp,
      (request, response) => request.resume().on("end", () => answer(429)(request, response)),
    ];
    const flaky = gateway((request, response) => fates.shift()(request, response), answer(400));
    await expect(askServer(flaky, large())).rejects.toThrow("429");
  });
});

test("a session that began on another provider gives way to a new one", async () => {
  const talk = talkTo(await scripted(() => click(1, 1)));
  expect(await talk(sessionOf(configOf({}, { provider: "vertex" })))).toMatchObject({ cause: "overflow" });
});

test.each([
  [httpError(400, { message: "Bad\nthing" }), "fail", undefined, /400 invalid_request_error Bad thing/],
  [httpError(401), "no_access", undefined, /401.*Check ANTHROPIC_API_KEY/],
  [httpError(402), "spend_cap", undefined, /billing/],
  [httpError(400, { message: "Your credit balance is too low." }), "spend_cap", undefined, /billing/],
  [httpError(404), "fail", undefined, /task's model/],
  [httpError(408), "retry", undefined, /408/],
  [httpError(429, { headers: { "retry-after": "7" } }), "retry", 7000, /429/],
  [httpError(529, { headers: { "retry-after-ms": "250", "retry-after": "1" } }), "retry", 250, /overloaded/],
  [
    httpError(503, { headers: { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" } }),
    "retry",
    3_600_000,
    /503/,
  ],
  [httpError(500, { headers: { "x-should-retry": "false" } }), "fail", undefined, /500/],
  [httpError(400, { headers: { "x-should-retry": "true" } }), "retry", undefined, /400/],
  [httpError(429, { code: "enforced_spend_limit_reached" }), "spend_cap", undefined, /Raise it/],
  [
    httpError(400, { message: "You have reached your specified API usage limits." }),
    "spend_cap",
    undefined,
    /Raise it/,
  ],
])("%j is asked once and handled as %s", async (answer, handling, retryAfterMs, message) => {
  const model = await scripted(() => answer);
  const failure = await talkTo(model)(sessionOf(configOf())).catch((error) => error);
  expect(failure).toBeInstanceOf(ApiFailure);
  expect(failure).toMatchObject({ handling, retryAfterMs, message: expect.stringMatching(message) });
  expect(failure.message).toMatch(/request id req_/);
  expect(failure.message).not.toMatch(/\n/);
  expect(model.requests).toHaveLength(1);
});

test("an error event before any of a reply costs nothing, and is waited out like an outage", async () => {
  const error = JSON.stringify({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } });
  const overloaded = (_request, response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end(`event: error\ndata: ${error}\n\n`);
  await expect(askServer(overloaded)).rejects.toMatchObject({ handling: "retry" });
});

test("a connection that dies unanswered is retried, and the cause is named", async () => {
  const failure = { handling: "retry", message: expect.stringMatching(/closed|reset/i) };
  await expect(askServer((request) => request.socket.destroy())).rejects.toMatchObject(failure);
});

test("aborting hangs up on the API and throws the signal's reason", async () => {
  const controller = new AbortController();
  const reason = new Error("cancelled");
  let hangUp = Promise.resolve();
  const model = await scripted(({ signal }) => {
    hangUp = new Promise((resolve) => signal.addEventListener("abort", () => resolve(click(1, 1))));
    controller.abort(reason);
    return hangUp;
  });
  await expect(talkTo(model)(sessionOf(configOf()), controller.signal)).rejects.toBe(reason);
  await hangUp;
});

test.each([
  ["claude-opus-5-6", 90_000, 0.004 + 0.01 + 0.018 + 0.01],
  ["claude-haiku-5-5", 97_000, 0.0001 + 0.00025 + 0.00097 + 0.00025],
  ["claude-haiku-5-5", 97_001, 0.0005 + 0.00125 + 0.00485005 + 0.00125],
])(
  "%s with %i tokens from the cache is priced by its list, and a tenth higher in the US",
  (model, cached, usd) => {
    const reported = {
      input_tokens: 1000,
      output_tokens: 500,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: 2000,
    };
    expect(priceUsage(reported, configOf({ model }).prices).usd).toBeCloseTo(usd, 9);
    const inTheUs = priceUsage({ ...reported, inference_geo: "us" }, configOf({ model }).prices);
    expect(inTheUs.usd).toBeCloseTo(usd * 1.1, 8);
  },
);

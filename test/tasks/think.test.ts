import { once } from "node:events";
import { afterAll, expect, test } from "@jest/globals";
import { MockActivityEnvironment } from "@temporalio/testing";
import { intercept } from "../../activities/interceptor.js";
import { createAsk } from "../../activities/model/ask.js";
import { createThink } from "../../activities/turn/think.js";
import { createSessionConfig } from "../../conversation/session-config.js";
import { serveOnLoopback } from "../../demo/loopback.js";
import { startScriptedModel, type } from "../../demo/scripted-model/index.js";
import { openBucket } from "../../store/bucket.js";
import { LogWriter } from "../../store/log-writer.js";
import { createStore } from "../../store/store.js";
import { textPart } from "../../task/log.js";
import { parseSpec } from "../../task/parse.js";
import { testServices } from "../support/services.js";

const bucket = openBucket((await testServices()).store);
afterAll(() => bucket.close());

/** Begins a session, and returns a way to attempt its first turn, each time on a new worker. */
async function firstTurn(task: string, api) {
  const spec = parseSpec({ goal: "Type." });
  const log = LogWriter.begin(createStore(bucket)(task), task, { kind: "task", spec, files: [] });
  const config = createSessionConfig(spec, { provider: "anthropic", custom: {} });
  log.add({ kind: "session", number: 1, terms: config, parts: [textPart(spec.goal)], words: [] });
  const step = { cursor: await log.commit(), backlog: [{ kind: "tell", text: "Carefully." }] };
  const ask = createAsk({ apiKey: api.apiKey, baseUrl: api.url }, "anthropic");

  return (info) => {
    const worker = new MockActivityEnvironment(info, { interceptors: [intercept] });
    const think = createThink({ store: createStore(bucket), ask });
    return { worker, result: worker.run(think, step, { turn: 1, nudges: [] }) };
  };
}

test("a reply that was stored is not paid for again when another worker retries the turn", async () => {
  const model = await startScriptedModel({ script: () => type("once") });
  const attempt = await firstTurn("paid", model);
  const [first, second] = [await attempt({ attempt: 1 }).result, await attempt({ attempt: 2 }).result];
  await model.close();

  expect(first.value).toMatchObject({ kind: "calls", summary: 'type "once"' });
  expect(second).toEqual(first);
  expect(model.requests).toHaveLength(1);
});

test("a reply is counted as spent when its worker dies in mid-stream, and when it is cancelled there", async () => {
  const message = { role: "assistant", content: [], usage: { input_tokens: 1234, output_tokens: 1 } };
  const api = await serveOnLoopback((_, response) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .write(`event: message_start\ndata: ${JSON.stringify({ type: "message_start", message })}\n\n`),
  );
  const attempt = await firstTurn("lost", { apiKey: "key", url: api.url });
  const spent = { value: { kind: "discarded", usage: { input: 1234 } } };

  const first = attempt({ attempt: 1 });
  let heartbeatDetails;
  while (!heartbeatDetails) [heartbeatDetails] = await once(first.worker, "heartbeat");
  expect(await attempt({ attempt: 2, heartbeatDetails }).result).toMatchObject(spent);
  first.worker.cancel();
  expect(await first.result).toMatchObject(spent);
  await api.close();
});

import { expect, test } from "@jest/globals";
import { createAsk } from "../../activities/model/ask.js";
import { Budget } from "../../cli/live/budget.js";
import { createSessionConfig } from "../../conversation/session-config.js";
import {
  httpError,
  type Script,
  say,
  startScriptedModel,
  streamError,
  type,
} from "../../demo/scripted-model/index.js";
import { textPart } from "../../task/log.js";
import { parseSpec } from "../../task/parse.js";

const config = createSessionConfig(parseSpec({ goal: "Talk" }), { provider: "anthropic", custom: {} });

/** Asks again and again, as a task would, until the budget ends it. */
async function spend(limit: number, script: Script) {
  const model = await startScriptedModel({ script, keepBodies: true });
  const ask = new Budget(limit).guard(createAsk({ baseUrl: model.url, apiKey: model.apiKey }, "anthropic"));
  let usd = 0;
  for (let turn = 1; ; turn++) {
    const start = {
      kind: "session" as const,
      number: 1,
      terms: config,
      words: [],
      parts: [textPart(`${turn} `.repeat(2000))],
    };
    const reply = await ask(
      { start, events: [] },
      async () => new Uint8Array(),
      new AbortController().signal,
    ).catch((error) => error);
    usd += reply.usage?.usd ?? 0;
    if (reply.usage || reply.handling === "retry") continue;
    await model.close();
    expect(model.refusals).toEqual([]);
    return { usd, why: reply.message, requests: model.requests };
  }
}

test.each([0.25, 0.5, 1])("a model that talks on and on spends less than a limit of $%d", async (limit) => {
  const { usd, why, requests } = await spend(limit, () => say("word ".repeat(3000)));
  expect(why).toContain("Raise the limit with --usd");
  expect(usd).toBeLessThanOrEqual(limit);
  expect(usd).toBeGreaterThan(limit - 0.25);
  expect(requests[0]!.body).toMatchObject({ max_tokens: 4000 });
});

test("a limit that one request could pass sends nothing", async () => {
  expect((await spend(0.05, () => say("Hello"))).requests).toEqual([]);
});

test("a reply that broke off counts as the dearest one that it could have been", async () => {
  const { why, requests } = await spend(0.5, () => streamError(type("text")));
  expect(why).toContain("Raise the limit");
  expect((requests.length * 4000 * config.prices.output) / 1e6).toBeLessThan(0.5);
});

test("an outage that lasts is given up on, whatever wait the API asks for", async () => {
  const { why, requests } = await spend(0.5, () => httpError(429, { headers: { "retry-after": "3000" } }));
  expect([why, requests.length]).toEqual([expect.stringContaining("not available (429"), 3]);
});

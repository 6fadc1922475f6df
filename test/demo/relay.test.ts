import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text as read } from "node:stream/consumers";
import { afterEach, expect, test } from "@jest/globals";
import { parse } from "yaml";
import { type Relay, startRelay } from "../../relay/index.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";
import { answered, BASE, custom, image, start, TOOLSET, text, user } from "./api.js";

let relay: Relay;
afterEach(() => relay.close());

async function begin(options = {}) {
  relay = await startRelay(tempFolder(), options);
  return start(relay.script, { now: relay.now, pingMs: 50 });
}

async function run(command: string, input = "") {
  const child = spawn(join(relay.folder, command));
  child.stdin.on("error", () => {}).end(input);
  const [out, [code]] = await Promise.all([read(child.stdout), once(child, "exit")]);
  return { code, out };
}

const TOOLS = { system: "Be careful.", tools: [TOOLSET, custom("finish")] };

test("a person sees only what is new in each request, and the transcript has each turn's usage", async () => {
  const { send, refusals } = await begin();
  const screen = await image(64, 40);
  const messages = [user(text("Go."), screen)];
  const first = send({ ...TOOLS, messages });
  const { out } = await run("next");
  expect(out).toMatch(/Be careful.*left_click.*finish.*Go\./s);
  expect(readFileSync(/\[image: (.+)\]/.exec(out)![1]!, "base64")).toBe(screen.source.data);

  const replying = run("reply", "- say: Here.\n- tool: left_click\n  input: { coordinate: [3, 4] }");
  const reply = await first;
  expect(reply.content.slice(-2)).toMatchObject([
    { text: "Here." },
    { name: "left_click", toolset_name: "computer", input: { coordinate: [3, 4] } },
  ]);
  const second = send({ ...TOOLS, messages: [...messages, ...answered(reply)] });
  expect((await replying).out).toBe("=== Conversation 1, turn 2 ===\n--- result of left_click ---\nOK\n");

  const finishing = run("reply", '[{"tool": "finish"}]');
  const usages = [reply, await second].map(({ usage: { input_tokens } }) => ({ usage: { input_tokens } }));
  expect(parse(readFileSync(join(relay.folder, "transcript.yaml"), "utf8"))).toMatchObject(usages);

  const third = send(TOOLS).catch(String);
  expect((await finishing).out).toMatch(/Conversation 2, turn 1.*system: unchanged.*tools: unchanged.*Go\./s);
  await relay.close();
  expect([await third, refusals]).toEqual([expect.stringContaining("The relay has been closed"), []]);
});

test("a malformed reply leaves the turn open, and a request that is sent again gets the answer", async () => {
  const { client, send, requests } = await begin({ patienceMs: 1000 });
  const stream = client.beta.messages.stream(BASE).on("abort", () => {});
  await stream.emitted("connect");
  expect(await run("reply", "tool: screenshot")).toMatchObject({
    code: 1,
    out: expect.stringContaining("Call next"),
  });
  await run("next");
  for (const [written, words] of [
    ["- tool: [", "line 1"],
    ["", "empty"],
    ["- tool: click", "left_click"],
    ["- { tool: type, input: { txt: a } }", "text"],
  ]) {
    expect(await run("reply", written)).toEqual({ code: 1, out: expect.stringContaining(words!) });
  }

  stream.abort();
  await eventually(() => expect(requests[0]!.endedAt).toBeDefined());
  expect(await run("reply", "tool: screenshot")).toEqual({
    code: 2,
    out: expect.stringContaining("call next again"),
  });
  for (const message of [await send(), await send()])
    expect(message.content.at(-1)).toMatchObject({ name: "screenshot" });
});

test("a command says that the relay has been closed, also one that was waiting", async () => {
  const { send } = await begin();
  const sent = send();
  await run("next");
  const waiting = run("reply", "say: Done.");
  await sent;
  await relay.close();
  const closed = { code: 3, out: expect.stringContaining("closed") };
  expect([await waiting, await run("next")]).toEqual([closed, closed]);
});

import { randomBytes } from "node:crypto";
import { expect, test } from "@jest/globals";
import sharp from "sharp";
import {
  click,
  cutOff,
  finish,
  httpError,
  key,
  once,
  saveProgress,
  say,
  screenshot,
  stopWith,
  streamError,
  type,
} from "../../demo/scripted-model/index.js";
import { eventually } from "../support/eventually.js";
import { killPart } from "../support/victims.js";
import { eventsOf, gate, sessionOf, useOffice, watched } from "./office.js";

const office = useOffice(
  { model: { bodyLimit: 4_000_000 } },
  {
    "/noise": (_, response) =>
      response.end(
        `<body style="margin:0" onkeydown="document.images[0].src='/noise.png?'+Math.random()"><img src="/noise.png">`,
      ),
    "/noise.png": async (_, response) =>
      response.setHeader("content-type", "image/png").end(
        await sharp(randomBytes(1280 * 700 * 3), { raw: { width: 1280, height: 700, channels: 3 } })
          .png({ compressionLevel: 0 })
          .toBuffer(),
      ),
  },
);

const withoutCacheMarks = (value) =>
  JSON.stringify(value, (name, field) => (name === "cache_control" ? undefined : field));
const imagesIn = (request) => JSON.stringify(request.body).match(/"type":"image"/g).length;

test("a new session starts from the goal, the people's words, the notes, fresh checks and one screenshot", async () => {
  const { rig } = office;
  let task;
  const script = watched(async (request) => {
    if (sessionOf(request) === 2) return finish();
    if (!request.wantsNotes)
      return request.turn === 1 ? { action: "bash", command: "touch half" } : screenshot();
    await task.tell("Use the blue form.");
    return saveProgress("Half is done.");
  });
  task = await rig.start(
    { goal: "Do both halves.", tools: ["bash"], session: { turns: 4 }, checks: [{ run: "test -e half" }] },
    script,
  );

  expect(await task.wait()).toMatchObject({
    state: "succeeded",
    sessions: 2,
    verified: true,
    turns: script.seen.length,
  });
  expect(script.seen[0].opening).toContain("run does not pass");
  const second = script.seen.at(-1);
  expect(second.turn).toBe(1);
  expect(imagesIn(second)).toBe(1);
  for (const text of ["Do both halves.", "Use the blue form.", "> Half is done.", "run passes", "verify"])
    expect(second.opening).toContain(text);
  expect(second.opening).toContain('Files in ~/work:\n- "half"');
  expect(await rig.histories(task.id)).toHaveLength(2);
});

test("notes that the model has saved outlive the desktop", async () => {
  const { rig } = office;
  const script = watched(async (request) => {
    if (sessionOf(request) > 1) return finish();
    killPart(rig.worker.home, "sandbox");
    return saveProgress("Half is done.");
  });
  const { status } = await rig.run({ goal: "Do both halves." }, script);

  expect(status).toMatchObject({ state: "succeeded", sessions: 2 });
  expect(script.seen[1].opening).toMatch(/> Half is done\./);
});

test("a model that ignores the request for notes twice gets notes made from its log", async () => {
  const script = watched((request) => {
    if (sessionOf(request) === 2) return finish();
    return request.wantsNotes ? say("Not now.") : { action: "mouse_move", coordinate: [request.turn, 7] };
  });
  const { status } = await office.rig.run({ goal: "Go on.", session: { turns: 4 } }, script);

  expect(status).toMatchObject({ state: "succeeded", sessions: 2 });
  expect(script.seen.filter(({ wantsNotes }) => wantsNotes)).toHaveLength(2);
  expect(script.seen.at(-1).opening).toContain("mouse_move 1,7");
});

test("over 60 turns each request extends the one before, byte for byte, and most of it is read from the cache", async () => {
  const script = watched(({ turn }) => (turn > 60 ? finish() : screenshot()));
  const { status } = await office.rig.run({ goal: "Watch.", session: { turns: 100 } }, script);

  expect(status).toMatchObject({ state: "succeeded", turns: 61, sessions: 1 });
  const prefixes = script.seen.map(({ body }) =>
    withoutCacheMarks([body.tools, body.system, body.messages]).slice(0, -2),
  );
  expect(prefixes.filter((prefix, at) => at > 0 && !prefix.startsWith(prefixes[at - 1]))).toEqual([]);
  const { input, cacheRead, cacheWrite } = status.usage;
  expect(cacheRead / (input + cacheRead + cacheWrite)).toBeGreaterThan(0.93);
});

test("25 screenshots of a 2560x1440 display break no limit", async () => {
  const { status } = await office.rig.run({ goal: "Watch.", display: "2560x1440" }, ({ turn }) =>
    turn > 1 ? finish() : Array.from({ length: 25 }, screenshot),
  );
  expect(status.state).toBe("succeeded");
  expect(office.rig.model.requests[1].images).toBe(26);
});

test("screens of noise meet an unexpected 413, a new session begins, and the task goes on", async () => {
  const { rig, pad } = office;
  const { status } = await rig.run({ goal: "Watch.", open: `${pad.url}/noise` }, (request) =>
    sessionOf(request) === 2 ? finish() : key("abcdefgh"[request.turn]),
  );

  expect(status).toMatchObject({ state: "succeeded", sessions: 2 });
  expect(rig.model.refusals.splice(0)).toMatchObject([{ status: 413 }]);
});

test("a full context window begins a new session, and one that is always full fails the task", async () => {
  const full = stopWith("model_context_window_exceeded");
  expect((await office.rig.run({ goal: "Go." }, once(full, finish()))).status).toMatchObject({
    state: "succeeded",
    sessions: 2,
  });
  expect((await office.rig.run({ goal: "Go." }, () => full)).status).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("too large"),
  });
});

test("nothing of a reply runs that broke in mid-stream or was cut off; it counts as spent, and only cut-offs count towards failing", async () => {
  const { rig, pad } = office;
  const broken = streamError(type("bro"), type("ken"));
  const script = watched([
    once(broken, once(broken, once(cutOff(type("cut"), type("off")), type("whole")))),
    finish(),
  ]);
  const { status } = await rig.run({ goal: "Type.", open: pad.url }, script);

  expect(pad.text()).toBe("whole");
  expect(status).toMatchObject({ state: "succeeded", turns: 2 });
  const sum = (name) => rig.model.requests.reduce((total, { usage }) => total + usage[name], 0);
  expect(status.usage).toMatchObject({
    input: sum("input_tokens"),
    cacheRead: sum("cache_read_input_tokens"),
    cacheWrite: sum("cache_creation_input_tokens"),
  });
});

test("a refusal fails the task", async () => {
  const { status } = await office.rig.run({ goal: "Go." }, () => stopWith("refusal"));
  expect(status).toMatchObject({ state: "failed", reason: expect.stringMatching(/refus|declin/) });
});

test("an outage of the API is waited out, retry-after is honoured, and the status says why nothing moves", async () => {
  const { rig } = office;
  let down = true;
  const task = await rig.start(
    { goal: "Go." },
    once(httpError(429, { headers: { "retry-after": "2" } }), () =>
      down ? httpError(529, { message: "Overloaded" }) : finish(),
    ),
  );
  await eventually(async () =>
    expect(await task.status()).toMatchObject({
      state: "running",
      reason: expect.stringContaining("Overloaded"),
    }),
  );
  down = false;

  expect(await task.wait()).toMatchObject({ state: "succeeded", reason: null });
  const [first, second] = rig.model.requests;
  expect(second.firstByteAt - first.lastByteAt).toBeGreaterThanOrEqual(1900);
});

test("replies of text alone get one reminder, and then a person is asked", async () => {
  const script = watched([say("All done, I think."), say("Shall I send it?"), finish()]);
  const { task, status } = await office.rig.run({ goal: "Go." }, script);

  expect(status).toMatchObject({
    state: "waiting",
    pending: { id: "r1", kind: "question", text: "Shall I send it?" },
  });
  expect(script.seen[1].userText).toContain("nothing has been approved");
  await task.answer("r1", "No, keep it.");
  expect((await task.wait()).state).toBe("succeeded");
  expect(script.seen[2].userText).toContain("No, keep it.");
});

test("the same click on a still screen parks the task as stuck, until a person answers", async () => {
  const script = watched(({ userText }) =>
    userText.includes("Give up") ? finish("No.", { success: false }) : click(300, 300),
  );
  const { task, status } = await office.rig.run({ goal: "Click.", open: office.pad.url }, script);

  expect(status.pending).toMatchObject({
    kind: "stuck",
    text: expect.stringContaining("left_click 300,300"),
  });
  expect(status.turns).toBeLessThanOrEqual(8);
  await expect(task.approve("r1")).rejects.toThrow("takes answer or deny");
  await task.answer("r1", "Give up.");
  expect(await task.wait()).toMatchObject({ state: "failed", summary: "No." });
});

test("at the limit on turns the task parks, an approval grants as many again, and a denial ends it", async () => {
  const { task, status } = await office.rig.run(
    { goal: "Watch.", limits: { turns: 3 }, session: { turns: 4 } },
    ({ wantsNotes }) => (wantsNotes ? saveProgress("Nothing.") : screenshot()),
  );

  expect(status).toMatchObject({ turns: 3, pending: { id: "r1", kind: "limit" } });
  await task.approve("r1");
  expect(await task.wait({ pending: true })).toMatchObject({
    turns: 6,
    pending: { id: "r2", kind: "limit" },
  });
  await task.deny("r2");
  expect(await task.wait()).toMatchObject({ state: "failed", turns: 6 });
});

test("the limit on dollars and the provider's spend cap both park the task", async () => {
  const capped = httpError(429, { code: "enforced_spend_limit_reached" });
  // Tools of its own keep the first turn from finding another test's prefix in the cache.
  const { task, status } = await office.rig.run(
    { goal: "Watch.", disable: ["middle_click"], limits: { usd: 0.03 } },
    watched([screenshot(), once(capped, finish())]),
  );

  expect(status).toMatchObject({
    turns: 1,
    pending: { kind: "limit", text: expect.stringContaining("$0.03") },
  });
  expect(status.usage.usd).toBeGreaterThanOrEqual(0.03);
  await task.approve("r1");
  expect((await task.wait({ pending: true })).pending).toMatchObject({
    id: "r2",
    kind: "limit",
    text: expect.stringMatching(/spend/i),
  });
  await task.approve("r2");
  expect((await task.wait()).state).toBe("succeeded");
});

test("a person who speaks while the model finishes is heard first", async () => {
  const told = gate();
  const script = watched([() => told.opened.then(() => finish("Early.")), finish("Late.")]);
  const task = await office.rig.start({ goal: "Go." }, script);
  await eventually(() => expect(script.seen).toHaveLength(1));
  await task.tell("One more thing.", { by: "ops" });
  told.open();

  expect((await task.wait()).summary).toBe("Late.");
  expect(script.seen[1].userText).toContain("One more thing.");
  expect(await eventsOf(task, "tell")).toEqual([{ kind: "tell", text: "One more thing.", by: "ops" }]);
});

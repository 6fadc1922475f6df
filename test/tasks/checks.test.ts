import { expect, test } from "@jest/globals";
import { bash, click, finish, type, zoom } from "../../demo/scripted-model/index.js";
import { useOffice, watched } from "./office.js";

const office = useOffice(undefined, {
  "/record": (request, response) =>
    response.end(JSON.stringify({ asked: request.url, vendor: 'Müller "&" Söhne' })),
  "/private": (_, response) => response.writeHead(302, { location: "/login?next=A-17" }).end(),
  "/login": (request, response) => response.end(`Sign in to see ${request.url}`),
  "/ticket": (_, response) =>
    response.end("<link rel=stylesheet href=/style.css><h1>T-1</h1><p>Priority: Low<p class=edit>High"),
  "/style.css": (_, response) =>
    response.writeHead(200, { "content-type": "text/css" }).end(".edit { display: none }"),
  "/expired": (_, response) => response.end("<form method=post><input type=password></form>"),
});

test("a failed check comes back as finish's error with its detail, and the task succeeds once it passes", async () => {
  const script = watched([finish(), bash("printf %s 'a; rm -rf $HOME' > out.txt"), finish()]);
  const checks = [{ run: 'test "$(cat out.txt)" = "$INPUT_DUE_DATE" && ! touch other' }];
  const { status } = await office.rig.run(
    { goal: "Write it.", tools: ["bash"], inputs: { "due date": "a; rm -rf $HOME" }, checks },
    script,
  );

  expect(script.seen[1].results[0]).toMatchObject({
    isError: true,
    text: expect.stringContaining("out.txt: No such file"),
  });
  expect(status).toMatchObject({
    state: "succeeded",
    verified: true,
    checks: [{ kind: "run", passed: true }],
    files: ["out.txt"],
  });
});

test("after three failures the task fails, with its files and the truth about each check", async () => {
  const { rig, pad } = office;
  const checks = [
    { run: "no-such-program" },
    { http: `${pad.url}/private`, contains: "A-17" },
    { http: `${pad.url}/record?n={{n}}`, contains: ['Müller "&" Söhne', "n=a%26b"] },
    { http: `${pad.url}/record`, contains: "Acme" },
    { http: `${pad.url}/ticket`, contains: ["T-1", "Low"] },
    { http: `${pad.url}/ticket`, contains: ["T-1", "High"] },
    { http: `${pad.url}/expired` },
  ];
  const script = watched([bash("touch draft"), finish(), finish(), finish()]);
  const { status } = await rig.run(
    { goal: "Try.", tools: ["bash"], allow: [pad.host], inputs: { n: "a&b" }, checks },
    script,
  );

  expect(status).toMatchObject({
    state: "failed",
    verified: false,
    files: ["draft"],
    reason: expect.stringContaining("3 times"),
  });
  expect(status.checks.map(({ passed }) => passed)).toEqual([false, false, true, false, true, false, false]);
  expect(status.checks[1].detail).toContain("redirected");
  expect(status.checks[5].detail).toContain("Priority: Low");
  expect(status.checks[6].detail).toContain("sign-in form");
});

test("a check on a host that is not allowed fails the task before it costs anything", async () => {
  const { rig, pad } = office;
  const { status } = await rig.run({ goal: "Try.", checks: [{ http: `${pad.url}/record` }] }, () => finish());

  expect(status).toMatchObject({
    state: "failed",
    checks: [{ passed: false }],
    reason: expect.stringContaining(`--allow ${pad.host}`),
  });
  expect(rig.model.requests).toEqual([]);
});

test("a look is judged by a fresh conversation that cannot act and never hears the model's claims", async () => {
  const { rig, pad } = office;
  const judge = watched([
    click(50, 300),
    zoom(0, 0, 400, 300),
    () => finish("It shows nothing.", { success: pad.text() === "42" }),
  ]);
  const actor = watched([finish("Trust me."), type("42"), finish("Trust me.")]);
  const { status } = await rig.run(
    {
      goal: "Enter the answer.",
      open: pad.url,
      inputs: { n: "42" },
      checks: [{ look: "The pad shows {{n}}." }],
    },
    (request) => (request.look ? judge : actor)(request),
  );

  expect(status).toMatchObject({ state: "succeeded", verified: true, turns: 3 });
  expect(actor.seen[1].results[0].text).toContain("It shows nothing.");
  expect(judge.seen[0].opening).toContain("The pad shows 42.");
  expect(JSON.stringify(judge.seen.map(({ body }) => body))).not.toMatch(/Trust me|Enter the answer/);
  expect(pad.got("click")).toEqual([]);
  expect(status.usage.output).toBe(
    rig.model.requests.reduce((total, { usage }) => total + usage.output_tokens, 0),
  );
});

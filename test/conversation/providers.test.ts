import { createHash, createHmac } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import { MODELS } from "../../conversation/models.js";
import { serveOnLoopback } from "../../demo/loopback.js";
import { click, httpError, inOrder, streamError } from "../../demo/scripted-model/index.js";
import { readSettings } from "../../settings/read.js";
import { textPart } from "../../task/log.js";
import { configOf, loadImage, screen, scripted, sessionOf, talker } from "./fixtures.js";
import { ENVIRONMENTS } from "./platforms.js";

const PLATFORMS = Object.keys(ENVIRONMENTS);
const environmentOf = (platform, url) => ENVIRONMENTS[platform]?.(url, "key") ?? { ANTHROPIC_BASE_URL: url };

/** Enough for the longest minimum that a model has for caching. */
const LONG_GOAL = "Enter the invoice. ".repeat(1000);

function connect(environment) {
  const { api, catalog } = readSettings({ ANTHROPIC_API_KEY: "for-anthropic-only", ...environment });
  const begin = async (task = {}) => {
    const config = configOf(task, catalog);
    return sessionOf(config, [textPart(LONG_GOAL), await screen(config.view)]);
  };
  return { talk: talker(api, catalog.provider), begin };
}

/** The request that a platform's client makes. */
async function capture(platform, task, more = {}) {
  let seen;
  const { url, close } = await serveOnLoopback((request, response) => {
    void buffer(request).then((body) => {
      seen = { url: request.url, headers: request.headers, body };
      response.writeHead(413).end();
    });
  });
  const { talk, begin } = connect({ ...environmentOf(platform, url), ...more });
  await talk(await begin(task)).finally(close);
  return seen;
}

test.each(PLATFORMS)(
  "%s takes two turns of every model, and the second reads the cache",
  async (platform) => {
    const screenshots = new Set();
    const model = await scripted(({ screenshot }) => {
      screenshots.add(screenshot.toString("hex"));
      return click(1, 2);
    });
    const { talk, begin } = connect(ENVIRONMENTS[platform](model.url, model.apiKey));
    for (const name of MODELS.keys()) {
      const session = await begin({ model: name, context: "clear" });
      const { calls } = await talk(session);
      session.add({ kind: "results", results: [{ call: calls[0].id, failed: false, parts: [] }], ms: 0 });
      const second = await talk(session);
      expect(second.calls).toMatchObject([{ intent: { action: click(1, 2) } }]);
      expect(second.usage.cacheRead).toBeGreaterThan(0);
    }
    const sent = await loadImage(await screen({ width: 1280, height: 800 }));
    expect([...screenshots]).toEqual([sent.toString("hex")]);
  },
);

test.each(PLATFORMS)("%s has its errors sorted like the Claude API's", async (platform) => {
  const ask = async (answer) => {
    const model = await scripted(inOrder([answer]));
    const { talk, begin } = connect(ENVIRONMENTS[platform](model.url, model.apiKey));
    return talk(await begin()).catch((failure) => failure);
  };
  expect(await ask(httpError(429))).toMatchObject({ handling: "retry" });
  expect(await ask(httpError(403, { message: "No entry" }))).toMatchObject({
    handling: "no_access",
    message: expect.stringMatching(/No entry.*Check (the AWS|the Google|ANTHROPIC_FOUNDRY)/),
  });
  expect(await ask(httpError(400, { message: "Input is too long for requested model." }))).toMatchObject({
    cause: "overflow",
  });
  expect(await ask(streamError(click(1, 1)))).toMatchObject({ cause: "broken" });
});

test.each([
  ["bedrock with a key", "claude-opus-5-6", "/model/global.anthropic.claude-opus-5-6/"],
  ["bedrock with a key", "claude-opus-4-6", "/model/global.anthropic.claude-opus-4-6-v1/"],
  ["bedrock with a key", "claude-haiku-4-5", "/model/global.anthropic.claude-haiku-4-5-20251001-v1:0/"],
  [
    "vertex",
    "claude-opus-5-6",
    "/v1/projects/ledger/locations/global/publishers/anthropic/models/claude-opus-5-6:",
  ],
  ["vertex", "claude-haiku-4-5", "/models/claude-haiku-4-5@20251001:"],
  ["foundry", "claude-opus-5-6", "/anthropic/v1/messages"],
])("%s is asked for %s at %s, and never sees the Claude API's key", async (platform, model, path) => {
  const { url, headers } = await capture(platform, { model });
  expect(decodeURIComponent(url)).toContain(path);
  expect(JSON.stringify(headers)).not.toContain("for-anthropic-only");
});

const bedrock = (message) => ({ message });
const vertex = (message) => [{ error: { message } }];
const claude = (message) => ({ type: "error", error: { type: "invalid_request_error", message } });

test.each([
  ["anthropic", 400, claude("anthropic-workspace-id is required"), /Set ANTHROPIC_WORKSPACE_ID/],
  ["anthropic", 400, claude("You must have data retention enabled."), /30-day.*claude-opus-5-5/],
  [
    "bedrock with a key",
    400,
    bedrock("data retention mode 'default' is not available"),
    /put-account-data-retention.*claude-opus-5-5/,
  ],
  ["bedrock with a key", 404, bedrock("Model use case details have not been submitted"), /use case form/],
  ["bedrock with a key", 403, bedrock("Not authorized (aws-marketplace:Subscribe)"), /has to subscribe/],
  [
    "bedrock with a key",
    403,
    bedrock("not authorized to perform: bedrock:InvokeModelWithResponseStream"),
    /Allow the worker/,
  ],
  ["bedrock with a key", 400, bedrock("The provided model identifier is invalid."), /AWS_REGION/],
  ["bedrock with a key", 429, bedrock("Too many tokens per day"), /Service Quotas/],
  [
    "vertex",
    403,
    vertex("This model requires data sharing to be enabled"),
    /Turn on the project's data sharing.*claude-opus-5-5/,
  ],
  ["vertex", 403, vertex("Vertex AI API has not been used in project 1"), /gcloud services enable/],
  [
    "vertex",
    400,
    vertex("Publisher Model `x` is not servable in region us-central1."),
    /Set CLOUD_ML_REGION/,
  ],
  ["vertex", 404, vertex("Publisher Model `x` was not found"), /Model Garden/],
  ["vertex", 429, vertex("Quota exceeded for aiplatform.googleapis.com/requests"), /ask Google/],
  ["foundry", 404, { error: { code: "DeploymentNotFound", message: "Not here" } }, /Deploy the model/],
])("%s's %i %j names its cure and its request", async (platform, status, body, cure) => {
  const header =
    { "bedrock with a key": "x-amzn-requestid", foundry: "apim-request-id" }[platform] ?? "request-id";
  const { url, close } = await serveOnLoopback((request, response) => {
    response.writeHead(status, { "content-type": "application/json", [header]: "id-1234" });
    request.resume().on("end", () => response.end(JSON.stringify(body)));
  });
  const { talk, begin } = connect(environmentOf(platform, url));
  const { handling, message } = await talk(await begin())
    .catch((failure) => failure)
    .finally(close);
  expect(message).toMatch(cure);
  expect(message).toContain("id-1234");
  expect(message).not.toMatch(/Check (the \w+ credentials|ANTHROPIC)/);
  expect(handling).toBe(status === 429 ? "retry" : "no_access");
});

test.each([
  ["anthropic", "wrkspc_01", "wrkspc_01"],
  ["anthropic", "", undefined],
  ["foundry", "wrkspc_01", undefined],
])("on %s, ANTHROPIC_WORKSPACE_ID=%s is sent as %s", async (platform, id, sent) => {
  const { headers } = await capture(platform, {}, { ANTHROPIC_WORKSPACE_ID: id });
  expect(headers["anthropic-workspace-id"]).toBe(sent);
});

test("an AWS signature covers the body as it was sent, images included", async () => {
  const { url, headers, body } = await capture("bedrock with signatures", {});
  const [, scope, signed, signature] = /Credential=key\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(
    headers.authorization,
  );
  const sha256 = (data) => createHash("sha256").update(data).digest("hex");
  const hmac = (key, data) => createHmac("sha256", key).update(data).digest();
  const lines = signed.split(";").map((name) => `${name}:${headers[name]}`);
  const canonical = ["POST", url, "", ...lines, "", signed, sha256(body)].join("\n");
  const toSign = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(canonical)].join("\n");
  expect(scope).toMatch(/eu-west-1\/bedrock\/aws4_request$/);
  expect(signed).toContain("x-amz-security-token");
  expect([...scope.split("/"), toSign].reduce(hmac, "AWS4secret").toString("hex")).toBe(signature);
  expect(JSON.parse(body).messages[0].content[1].source.data).toMatch(/^iVBOR/);
});

test.each([
  [() => ({ ANTHROPIC_BASE_URL: "http://127.0.0.1:1" }), "ANTHROPIC_API_KEY"],
  [ENVIRONMENTS.vertex, "ANTHROPIC_VERTEX_PROJECT_ID"],
  [ENVIRONMENTS.foundry, "ANTHROPIC_FOUNDRY_API_KEY"],
])("a worker that lacks a setting names it and lets the task wait (%#)", async (environment, setting) => {
  const { talk, begin } = connect({ ...environment("http://127.0.0.1:1", "key"), [setting]: "" });
  await expect(talk(await begin())).rejects.toMatchObject({
    handling: "retry",
    message: expect.stringContaining(setting),
  });
});

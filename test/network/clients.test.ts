// The worker's own requests, to names that only tinyproxy knows. Each SDK has explicit keys and a server on loopback.
import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { afterAll, expect, test } from "@jest/globals";
import { downloadMicromamba } from "../../cli/install/micromamba.js";
import { serveOnLoopback } from "../../demo/loopback.js";
import { click } from "../../demo/scripted-model/index.js";
import { createFetch } from "../../network/fetch.js";
import { readSettings } from "../../settings/read.js";
import { openBucket } from "../../store/bucket.js";
import { textPart } from "../../task/log.js";
import { configOf, screen, scripted, sessionOf, talker } from "../conversation/fixtures.js";
import { ENVIRONMENTS } from "../conversation/platforms.js";
import { tempFolder, testServices } from "../support/services.js";
import { startTinyproxy } from "./company.js";

const tinyproxy = await startTinyproxy();
afterAll(tinyproxy.close);

const named = (name: string, url: string) => url.replace("127.0.0.1", `${name}.corp.test`);
const proxiesAt = (HTTP_PROXY: string) => readSettings({ HTTP_PROXY }).proxies;

async function askOnce(env: Record<string, string>) {
  const { api, catalog } = readSettings(env);
  const config = configOf({}, catalog);
  return talker(api, catalog.provider)(sessionOf(config, [textPart("Enter it."), await screen(config.view)]));
}

test.each(Object.keys(ENVIRONMENTS))("%s is asked through the proxy", async (platform) => {
  const model = await scripted(() => click(1, 2));
  const env = ENVIRONMENTS[platform](named("api", model.url), model.apiKey);
  expect(await askOnce({ ...env, http_proxy: tinyproxy.url })).toMatchObject({ kind: "reply" });
});

test("a task waits, and says why, while the proxy refuses the way to the API", async () => {
  const env = {
    ANTHROPIC_API_KEY: "key",
    ANTHROPIC_BASE_URL: "https://api.corp.test:8009",
    HTTPS_PROXY: tinyproxy.origin,
  };
  await expect(askOnce(env)).rejects.toMatchObject({
    handling: "retry",
    message: expect.stringMatching(/407.*password/),
  });
});

test("the store takes and returns a large file through the proxy, and names the proxy's refusal", async () => {
  const { store } = await testServices();
  const bucket = openBucket({
    ...store,
    endpoint: named("store", store.endpoint),
    proxies: proxiesAt(tinyproxy.url),
  });
  const refused = openBucket(
    { ...store, endpoint: "https://store.corp.test:8009", proxies: proxiesAt(tinyproxy.origin) },
    1,
  );
  const bytes = randomBytes(3_000_000);
  await bucket.put("files/a b ü.xlsx", bytes);
  expect(bytes.equals(await bucket.get("files/a b ü.xlsx"))).toBe(true);
  expect(await bucket.list("files/")).toEqual(["a b ü.xlsx"]);
  await expect(refused.get("any")).rejects.toThrow(/the proxy at .* answered 407/);
  for (const one of [bucket, refused]) one.close();
});

test("a download follows a redirect to another host through the proxy", async () => {
  const { url, close } = await serveOnLoopback((request, response) => {
    if (request.url === "/file") response.end("program");
    else response.writeHead(302, { location: `${named("store", url)}/file` }).end();
  });
  const build = {
    url: `${named("wiki", url)}/release`,
    sha256: createHash("sha256").update("program").digest("hex"),
  };
  const file = await downloadMicromamba(tempFolder(), build, createFetch(proxiesAt(tinyproxy.url))).finally(
    close,
  );
  expect(readFileSync(file, "utf8")).toBe("program");
});

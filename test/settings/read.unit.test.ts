import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { readSettings } from "../../settings/read.js";
import { findServices, workerSettings } from "../../settings/services.js";
import { InputError } from "../../task/errors.js";
import { tempFolder } from "../support/services.js";

const OWN = { TEMPORAL_ADDRESS: "temporal.example.com:7233", DESKHAND_STORE: "s3://work" };

function fileOf(text: string) {
  const file = join(tempFolder(), "file");
  writeFileSync(file, text);
  return file;
}

describe("readSettings", () => {
  test("follows the XDG folders, and ignores empty variables and relative XDG paths", () => {
    expect(
      readSettings({ HOME: "/home/u", XDG_CACHE_HOME: "/cache", XDG_STATE_HOME: "state", DESKHAND_HOME: "" }),
    ).toMatchObject({
      home: "/home/u/.local/state/deskhand",
      cache: "/cache/deskhand",
      secretsFile: "/home/u/.config/deskhand/secrets.yaml",
      hostLostMs: 120_000,
      sandbox: "bubblewrap",
      catalog: { provider: "anthropic", custom: {} },
    });
  });

  test("hands absolute paths to the processes that it starts", () => {
    const { env } = readSettings({ DESKHAND_HOME: "state", DESKHAND_SECRETS: "s.yaml" });
    expect(env).toEqual({ DESKHAND_HOME: resolve("state"), DESKHAND_SECRETS: resolve("s.yaml") });
  });

  test.each([
    ["DESKHAND_PROVIDER", "openai"],
    ["DESKHAND_SANDBOX", "none"],
    ["DESKHAND_CAPACITY", "2.5"],
    ["DESKHAND_CAPACITY", "many"],
    ["DESKHAND_HOST_LOST", "120"],
    ["DESKHAND_STORE", "https://work"],
    ["ANTHROPIC_BASE_URL", "localhost:8080"],
    ["ANTHROPIC_API_KEY", "sk-ant-abc…"],
    ["TEMPORAL_ADDRESS", "http://temporal:7233"],
  ])("refuses %s=%s by name, without quoting it", (name, value) => {
    const read = () => readSettings({ ...OWN, [name]: value });
    expect(read).toThrow(InputError);
    expect(read).toThrow(new RegExp(`^${name} [^\n]+$`));
    expect(read).not.toThrow(value);
  });

  test("refuses a Temporal of one's own without a store", () => {
    expect(() => readSettings({ TEMPORAL_ADDRESS: "temporal:7233" })).toThrow(/also set DESKHAND_STORE/);
  });

  test.each([
    ["s3://work", ""],
    ["s3://work/", ""],
    ["s3://work/a/b", "a/b/"],
    ["s3://work//a/", "a/"],
  ])("reads the store %s", (store, prefix) => {
    expect(readSettings({ DESKHAND_STORE: store }).store).toMatchObject({ bucket: "work", prefix });
  });

  test("turns TLS on for an API key or a certificate, unless told not to", () => {
    const tls = (env: Record<string, string>) => readSettings({ ...OWN, ...env }).temporal?.tls;
    const certificate = { TEMPORAL_TLS_CLIENT_CERT_PATH: fileOf("cert") };
    expect(tls({})).toBe(false);
    expect(tls({ TEMPORAL_API_KEY: "k" })).toBe(true);
    expect(tls({ TEMPORAL_API_KEY: "k", TEMPORAL_TLS: "false" })).toBe(false);
    expect(tls({ ...certificate, TEMPORAL_TLS_CLIENT_KEY_DATA: "key" })).toEqual({
      cert: Buffer.from("cert"),
      key: Buffer.from("key"),
    });
    expect(() => tls(certificate)).toThrow(/together/);
    expect(() => tls({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: "/nowhere" })).toThrow(
      /CA_CERT_PATH cannot be read/,
    );
  });

  test("reads custom models from their file, and names the entry at fault", () => {
    const custom = (text: string) => readSettings({ DESKHAND_MODELS: fileOf(text) }).catalog.custom;
    expect(custom("next: { like: claude-opus-5-6 }")).toMatchObject({ next: { like: "claude-opus-5-6" } });
    expect(() => custom("next: 5")).toThrow(/DESKHAND_MODELS: .*next/);
  });
});

describe("services", () => {
  test("are not found where no local stack is up", () => {
    expect(findServices(readSettings({ DESKHAND_HOME: tempFolder() }))).toBeUndefined();
  });

  test("of one's own keep sandboxes off their ports only where they are on loopback", () => {
    const settings = readSettings({
      ...OWN,
      DESKHAND_HOME: tempFolder(),
      AWS_ENDPOINT_URL: "http://localhost:9000",
    });
    const services = findServices(settings)!;
    expect(services).toMatchObject({ temporal: { address: OWN.TEMPORAL_ADDRESS }, queue: "deskhand" });
    expect(workerSettings(settings, services).ownPorts()).toEqual([9000, 7380]);
  });
});

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { readAuthorities } from "../../settings/authorities.js";
import { defaultSandbox } from "../../settings/isolation.js";
import { proxyFor, targetOf } from "../../settings/proxies.js";
import { readSettings } from "../../settings/read.js";
import { InputError } from "../../task/errors.js";
import { makeAuthority } from "../network/company.js";
import { tempFolder } from "../support/services.js";

const wayTo = (url: string, env: Record<string, string>) =>
  proxyFor(readSettings(env).proxies, targetOf(url))?.origin;

test.each([
  [{}, undefined, undefined],
  [{ HTTPS_PROXY: "http://a:1" }, "http://a:1", undefined],
  [{ http_proxy: "a:1" }, "http://a:1", "http://a:1"],
  [{ https_proxy: "https://a/", HTTPS_PROXY: "b:2", HTTP_PROXY: " c:3 " }, "https://a", "http://c:3"],
  [{ https_proxy: "", HTTPS_PROXY: "[fd00::1]:2" }, "http://[fd00::1]:2", undefined],
])("with %j, HTTPS goes through %s and HTTP through %s", (env, secure, plain) => {
  expect([wayTo("https://erp.test", env), wayTo("http://erp.test", env)]).toEqual([secure, plain]);
});

test.each([
  ["", "localhost:7233 127.0.0.1 127.8.0.1:3900 [::1] app.localhost 169.254.1.1", "erp.test 10.0.0.5"],
  ["*", "erp.test 10.0.0.5", ""],
  ["corp.test", "corp.test ERP.corp.test. a.b.corp.test:8443", "megacorp.test corp.test.example"],
  [" .corp.test, *.b.test;<local>", "corp.test erp.corp.test a.b.test", "other.test"],
  ["erp.test:8443", "erp.test:8443", "erp.test"],
  ["10.1.0.0/16,fd00::5,192.168.*", "10.1.9.9 [fd00::5] 192.168.4.4", "10.2.0.1 192.169.0.1 erp.test"],
])("NO_PROXY=%s leaves %s direct, and not %s", (NO_PROXY, direct, proxied) => {
  const hosts = `${direct} ${proxied}`.trim().split(" ");
  for (const list of [{ NO_PROXY }, { no_proxy: NO_PROXY }]) {
    const isDirect = (host: string) => !wayTo(`https://${host}`, { HTTPS_PROXY: "proxy:3128", ...list });
    expect(hosts.filter(isDirect)).toEqual(direct.split(" "));
  }
});

test("any password arrives as it was meant, and is no part of the address that messages quote", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), (password) => {
      const { proxies } = readSettings({
        HTTPS_PROXY: `CORP%5Cann:${encodeURIComponent(password)}@proxy:3128`,
      });
      expect(proxies.https).toEqual({
        origin: "http://proxy:3128",
        credentials: { username: "CORP\\ann", password },
      });
    }),
    { seed: 1 },
  );
  expect(readSettings({ HTTPS_PROXY: "ann:p@ss%word@proxy" }).proxies.https.credentials.password).toBe(
    "p@ss%word",
  );
});

test.each([
  "socks5://ann:hunter2@proxy:1080",
  "ann:hunter2#x@proxy",
  "http://ann:12/hunter2@proxy",
  "http://proxy/hunter2.pac",
])("the proxy %s is refused by name, without quoting it", (https_proxy) => {
  const read = () => readSettings({ https_proxy });
  expect(read).toThrow(InputError);
  expect(read).toThrow(/^https_proxy must look like/);
  expect(read).not.toThrow("hunter2");
});

test("only certificates are taken from NODE_EXTRA_CA_CERTS, and a file without one is refused", () => {
  const { file, key } = makeAuthority();
  const read = (text: string) => {
    const NODE_EXTRA_CA_CERTS = join(tempFolder(), "company.pem");
    writeFileSync(NODE_EXTRA_CA_CERTS, text);
    return readAuthorities({ NODE_EXTRA_CA_CERTS }).map(({ subject }) => subject);
  };
  expect(read(`Our root\n${String(key)}${readFileSync(file, "utf8")}`.replaceAll("\n", "\r\n"))).toEqual([
    "CN=Company",
  ]);
  expect(() => read(String(key))).toThrow(/^NODE_EXTRA_CA_CERTS .* no certificate/);
  expect(() => readAuthorities({ NODE_EXTRA_CA_CERTS: `${file}.gone` })).toThrow(InputError);
});

test.each([
  ["ID=debian", "bin/podman", "bubblewrap"],
  ["ID=ubuntu\nID_LIKE=debian", "bin/docker bin/podman", "podman"],
  ['ID=pop\nID_LIKE="ubuntu debian"', "bin/docker", "docker"],
  ["ID=ubuntu", "bin/podman usr/lib/chromium/chromium", "bubblewrap"],
  ['ID=linuxmint\nID_LIKE="ubuntu debian"', "bin/podman", "bubblewrap"],
])("a machine with %j and %s has desktops in %s", (release, files, sandbox) => {
  const root = tempFolder();
  for (const path of ["etc/os-release", ...files.split(" ")]) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `NAME="Some Linux"\n${release}\n`);
  }
  expect(defaultSandbox({ PATH: join(root, "bin") }, root)).toBe(sandbox);
});

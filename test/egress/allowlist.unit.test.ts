// Decisions only: nothing here opens a socket or asks a real resolver.
import { networkInterfaces } from "node:os";
import { expect, test } from "@jest/globals";
import { destinationOf } from "../../sandbox/egress/allowlist.js";
import { Rules } from "../../sandbox/egress/rules.js";
import { normalizeHost } from "../../task/hosts.js";

const PUBLIC = "93.184.216.34";

function decide(allow, host, addresses = [PUBLIC], ownPorts = []) {
  const list = { allow, ownPorts: () => ownPorts, resolve: async () => addresses };
  return destinationOf(list, { host: normalizeHost(host), port: 443 });
}

test.each([PUBLIC, "2606:2800:220:1::1", "64:ff9b::5db8:d822"])(
  "* reaches the public %s",
  async (address) => {
    expect(await decide(["*"], "a.test", [address])).toMatchObject({ addresses: [normalizeHost(address)] });
  },
);

test.each(
  [
    "127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.5 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 168.63.129.16",
    "192.0.0.1 198.18.0.1 224.0.0.1 255.255.255.255 2130706433 0x7f.1 0177.0.0.1 :: ::1 fe80::1 fd00::5 ff02::1",
    "fec0::1 ::ffff:10.0.0.5 ::10.0.0.5 64:ff9b::a00:5 2002:a00:5::1",
  ].flatMap((line) => line.split(" ")),
)("%s is reached only when named itself, directly or behind a name", async (address) => {
  const entry = `${normalizeHost(address)}:443`;
  expect(await decide(["*"], address)).toMatchObject({ allow: [entry] });
  expect(await decide(["*", "*:443", "a.test"], "a.test", [PUBLIC, address])).toMatchObject({
    allow: [entry],
  });
  expect(await decide(["a.test", entry], "a.test", [address])).toHaveProperty("addresses");
});

test("a range names the addresses of an intranet", async () => {
  expect(await decide(["erp.corp", "10.1.0.0/16"], "erp.corp", ["10.1.4.4"])).toHaveProperty("addresses");
  expect(await decide(["erp.corp", "10.1.0.0/16"], "erp.corp", ["10.2.4.4"])).toEqual({
    allow: ["10.2.4.4:443"],
    why: "erp.corp:443 resolves to 10.2.4.4, a private address, which is reached only when it is allowed itself.",
  });
});

test("localhost names loopback, whatever a resolver says, and * does not name localhost", async () => {
  expect(await decide(["localhost:443"], "localhost")).toMatchObject({ addresses: ["127.0.0.1", "[::1]"] });
  expect(await decide(["*"], "app.localhost")).toMatchObject({ allow: ["app.localhost:443"] });
});

test("a name that is not allowed is not even looked up", async () => {
  const list = { allow: ["a.test"], ownPorts: () => [], resolve: () => Promise.reject(new Error("asked")) };
  expect(await destinationOf(list, { host: "data.b.test", port: 443 })).toMatchObject({
    allow: ["data.b.test"],
  });
});

test("the stack's ports are refused at every address of this machine, and only there", async () => {
  const interfaces = Object.values(networkInterfaces()).flatMap((own) => own.map(({ address }) => address));
  for (const address of [...interfaces, "0.0.0.0", "::", "127.0.0.2"]) {
    expect(await decide(["*", address], "a.test", [address], [443])).toMatchObject({ allow: [] });
    expect(await decide([], address, [], [443])).toMatchObject({ allow: [] });
  }
  expect(await decide(["*"], "a.test", [PUBLIC], [443])).toHaveProperty("addresses");
});

test("Chromium's chatter gets out only where its host is named exactly", async () => {
  expect(await decide(["*", "*.googleapis.com"], "update.googleapis.com")).toHaveProperty("why");
  expect(await decide(["update.googleapis.com"], "update.googleapis.com")).toHaveProperty("addresses");
});

test("a rule follows its server to another name, and leaves other servers alone", async () => {
  const at = (rules, host, address) => rules.at({ host, port: 443, addresses: [address] });
  const exact = new Rules(["POST erp.test/*"], async () => ["10.0.0.5"]);
  expect(await at(exact, "alias.test", "10.0.0.5")).toHaveLength(1);
  expect(await at(exact, "10.0.0.6", "10.0.0.6")).toHaveLength(0);

  const wild = new Rules(["POST *.erp.test/*"], async () => []);
  expect(await at(wild, "eu.erp.test", "10.0.0.5")).toHaveLength(1);
  expect(await at(wild, "alias.test", "10.0.0.5")).toHaveLength(1);
  expect(await at(wild, "other.test", "10.0.0.6")).toHaveLength(0);

  const unresolved = new Rules(["POST erp.test/*"], () => Promise.reject(new Error("no answer")));
  expect(await at(unresolved, "10.0.0.6", "10.0.0.6")).toHaveLength(1);
});

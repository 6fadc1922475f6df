import { describe, expect, test } from "@jest/globals";
import { findApps, readApps } from "../../settings/apps.js";
import { parseSpec } from "../../task/parse.js";
import { appOf, isOffline } from "../../task/template.js";
import { fileOf } from "../batch/office.js";

const read = (yaml: string) => readApps(fileOf("apps.yaml", yaml));
const DIGITS = "0123456789ABCDEF".repeat(4);
const PAIRS = DIGITS.replace(/..(?!$)/g, "$&:");
const rdp = (fingerprint: string) =>
  `erp: { rdp: ERP.test, user: 007, password: erp, fingerprint: "${fingerprint}" }`;

describe("DESKHAND_APPS", () => {
  test("lists programs and remote desktops, with the usual ports and extensions in any spelling", () => {
    expect(
      read(
        `bank: { command: [homebank, 010], opens: [.XHB, qif] }\nold: { vnc: "[::1]:5901" }\n${rdp(DIGITS)}`,
      ),
    ).toMatchObject([
      { name: "bank", kind: "local", command: ["homebank", "010"], opens: [".xhb", ".qif"] },
      { name: "old", kind: "vnc", host: "[::1]", port: 5901 },
      { name: "erp", kind: "rdp", host: "erp.test", port: 3389, user: "007" },
    ]);
  });

  test.each([DIGITS, PAIRS, `sha256:${PAIRS}`, `sha256 Fingerprint=${PAIRS}`])(
    "takes the fingerprint %s",
    (written) => {
      expect(read(rdp(written))).toMatchObject([{ fingerprint: PAIRS.toLowerCase() }]);
    },
  );

  test.each([
    ["- homebank", "must hold lines such as"],
    ["calc: { command: [gnumeric] }", "a name that Deskhand uses itself"],
    ["a b: { command: [x] }", "needs a name of letters"],
    ["bank: homebank", "exactly one of command, rdp and vnc"],
    ["bank: { command: [x], vnc: a.test }", "exactly one of command, rdp and vnc"],
    ["bank: { command: homebank }", "a command as a list"],
    ["bank: { command: [] }", "a command as a list"],
    ["bank: { command: [x], packages: ['x; reboot'] }", "a list of Debian's names"],
    ["old: { vnc: 'a.test:70000' }", "needs an address such as"],
    ["old: { vnc: a.test, fingerprint: ab }", "with no other key"],
    ["old: { vnc: a.test, password: 'hunter 2!' }", /^(?!.*hunter).*the name of a secret/],
    ["erp: { rdp: a.test, user: u, password: p }", "needs a fingerprint"],
    [rdp(DIGITS.slice(0, 40)), "SHA-256"],
  ])("refuses %s", (yaml, why) => {
    expect(() => read(yaml)).toThrow(why);
  });
});

describe("a task's apps", () => {
  const listed = () => read(`bank: { command: [homebank] }\n${rdp(DIGITS)}`);
  const task = (...apps: string[]) => parseSpec({ goal: "Work.", apps, open: apps[0] });

  test("must be the worker's, and only they can be opened", () => {
    expect(findApps(listed(), ["calc", "bank"])).toMatchObject([{ name: "bank" }]);
    expect(() => findApps(listed(), ["bnak"])).toThrow(/no app "bnak".*bank/);
    expect(() => parseSpec({ goal: "Work.", open: "bank" })).toThrow('must be under "apps"');
  });

  test("keep their rows apart, and only a known local one changes nothing but files", () => {
    expect([task("bank"), task("erp"), task("calc")].map(appOf)).toEqual(["bank", "erp", ""]);
    const offline = ["bank", "erp", "unknown"].map((name) => isOffline(task(name), listed()));
    expect(offline).toEqual([true, false, false]);
  });
});

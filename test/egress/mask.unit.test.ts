import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { TOTP } from "otpauth";
import { createMask } from "../../sandbox/egress/mask.js";

const SEEDED = { seed: 1, numRuns: 150 };
const MASKED = "{{secret:pw}}";
const secret = fc.string({
  unit: fc.constantFrom(...Array.from("aZ09 +%&=/\\\"'<>$.*(?éß€😎")),
  minLength: 8,
  maxLength: 20,
});
const maskOf = (value) => createMask([{ name: "pw", value }]);
const codes = (text, spell) => Array.from(text, (sign) => spell(sign.codePointAt(0))).join("");

const ENCODERS = [
  (text) => text,
  encodeURI,
  encodeURIComponent,
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => new URLSearchParams({ "": text }).toString().slice(1),
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => encodeURIComponent(JSON.stringify(text).slice(1, -1)),
  (text) => text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`),
  (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;"),
  (text) => codes(text, (code) => `&#${code};`),
  (text) => codes(text, (code) => `&#x${code.toString(16)};`),
  (text) => Buffer.from(text).toString("hex"),
  (text) => Buffer.from(text).toString("base64"),
  (text) => encodeURIComponent(Buffer.from(text).toString("base64")),
];

test("a secret is masked in each encoding, and the text around it stays", () => {
  fc.assert(
    fc.property(secret, (value) => {
      const mask = maskOf(value);
      for (const encode of ENCODERS) expect(mask(`x:${encode(value)}:y`)).toBe(`x:${MASKED}:y`);
    }),
    SEEDED,
  );
});

test("a secret is masked inside longer base64, as in Basic authentication", () => {
  fc.assert(
    fc.property(secret, fc.nat(5), fc.constantFrom("base64", "base64url"), (value, before, kind) => {
      const masked = maskOf(value)(Buffer.from(`${"u".repeat(before)}${value}!`).toString(kind));
      expect(masked.replace(MASKED, "").length).toBeLessThanOrEqual(Math.ceil((before * 4) / 3) + 5);
    }),
    SEEDED,
  );
});

test("text without the secret is left alone", () => {
  fc.assert(
    fc.property(secret, fc.string(), (value, text) => {
      expect(maskOf(value)(text)).toBe(text);
    }),
    SEEDED,
  );
});

test("nothing is left of secrets that overlap, and masking again changes nothing", () => {
  const mask = createMask([
    { name: "a", value: "secret" },
    { name: "b", value: "retire" },
  ]);
  expect(mask("a secretire")).toBe("a {{secret:a}}{{secret:b}}");
  expect(mask(mask("secret"))).toBe("{{secret:a}}");
});

test("a long key is masked, and a run of backslashes does not stall the search", () => {
  const key = Buffer.from(Array.from({ length: 3000 }, (_, n) => (n * n + (n >> 3)) % 251)).toString(
    "base64",
  );
  expect(maskOf(key)(`k=${encodeURIComponent(key)}`)).toBe(`k=${MASKED}`);
  expect(maskOf(`${"\\".repeat(40)}x`)("\\".repeat(200))).toHaveLength(200);
});

test("the code of a TOTP seed is masked, but not as part of a longer number", () => {
  const seed = "JBSWY3DPEHPK3PXP";
  const code = new TOTP({ secret: seed }).generate();
  const mask = createMask([{ name: "pw", value: seed, totp: true }]);
  expect(mask(`otp=${code}&j=%22${code}%22&n=9${code}`)).toBe(`otp=${MASKED}&j=%22${MASKED}%22&n=9${code}`);
});

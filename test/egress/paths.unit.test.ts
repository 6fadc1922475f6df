import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { matchesPath } from "../../sandbox/egress/paths.js";
import { matchesGlob } from "../../task/text.js";

const SEEDED = { seed: 1, numRuns: 300 };
const words = fc.array(fc.constantFrom("invoices", "api", "v2", "17", "bücher", "a b"), {
  minLength: 1,
  maxLength: 3,
});
const encode = (text) => Buffer.from(text).toString("hex").replace(/../g, "%$&");

/** Each spells a segment, with the slash before it, in a way that some server takes for the plain one. */
const respelling = fc.constantFrom(
  (word) => `/${encodeURI(word)}`,
  (word) => `/${encodeURI(word.toUpperCase())}`,
  (word) => `/${encode(word)}`,
  (word) => `/${encode(encode(word))}`,
  (word) => `//${encodeURI(word)}`,
  (word) => `/./${encodeURI(word)}`,
  (word) => `/x/../${encodeURI(word)}`,
  (word) => `/x/%2e%2E/${encodeURI(word)}`,
  (word) => `/x/..;/${encodeURI(word)}`,
  (word) => `/x%2f..%2f${encodeURI(word)}`,
  (word) => `/x\\..\\${encodeURI(word)}`,
  (word) => `/${encodeURI(word)};jsessionid=1`,
);
const ending = fc.constantFrom("", "/", "//", "/.", ".", "%20", ".json", "%00x", "#x");
const respelt = (some, ways, end) => some.map((word, index) => ways[index](word)).join("") + end;
const ways = fc.tuple(respelling, respelling, respelling);

test("no respelling takes a path out from under its rule", () => {
  fc.assert(
    fc.property(words, ways, ending, (some, how, end) => {
      expect(matchesPath(`/${some.join("/")}`, respelt(some, how, end))).toBe(true);
    }),
    SEEDED,
  );
});

test("an ordinary path is not taken for another", () => {
  const end = fc.constantFrom("", "/", ".pdf", ".min.js", ";jsessionid=1");
  fc.assert(
    fc.property(words, end, (some, last) => {
      expect(matchesPath("/orders*", encodeURI(`/${some.join("/")}`) + last)).toBe(false);
    }),
    SEEDED,
  );
});

test.each([
  ["/invoices/*", "/invoices", true],
  ["/invoices/", "/invoices", true],
  ["/invoices/*/pay", "/invoices/17/pay", true],
  ["/invoices/*/pay", "/invoices/17/view", false],
  ["/invoices", "/invoices/17", false],
  ["/b%C3%BCcher", "/b%FCcher", true],
  ["/invoices*", "/invoices/../x", true],
  ["/invoices", "//x/invoices", true],
  ["/x/invoices", "/x//../invoices", true],
  ["/invoices", "/%u0069nvoices", true],
  ["/invoices", `/%${"25".repeat(5000)}69nvoices`, true],
])("whether a rule's path %s takes in case %# is as listed", (glob, path, expected) => {
  expect(matchesPath(glob, path)).toBe(expected);
});

test("a glob agrees with the regular expression that it stands for", () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  fc.assert(
    fc.property(text("a", "B", "*"), text("A", "b"), (glob, some) => {
      expect(matchesGlob(glob, some)).toBe(new RegExp(`^${glob.replaceAll("*", ".*")}$`, "i").test(some));
    }),
    SEEDED,
  );
});

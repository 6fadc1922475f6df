import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { HostPattern, hostOf, matchesHost, RequestRule } from "../../task/hosts.js";

test.each([
  ["*", "*"],
  [" ERP.Example.com. ", "erp.example.com"],
  ["https://erp.example.com/", "erp.example.com"],
  ["example.com/*", "example.com"],
  ["http://localhost:8080", "localhost:8080"],
  ["*.Bücher.de:8443", "*.xn--bcher-kva.de:8443"],
  ["my_app", "my_app"],
  ["::1", "[::1]"],
  ["[FD00:0::5]:80", "[fd00::5]:80"],
  ["[::ffff:10.0.0.5]", "10.0.0.5"],
  ["10.1.0.0/16", "10.1.0.0/16"],
  ["FD00::/8", "fd00::/8"],
])("the host %j is read as %s", (typed, pattern) => {
  expect(HostPattern.parse(typed)).toBe(pattern);
});

test.each([
  ["post https://ERP.example.com/invoices*", "POST erp.example.com/invoices*"],
  ["  DELETE   erp.example.com ", "DELETE erp.example.com/*"],
  ["erp.example.com/app?do=save", "erp.example.com/app?do=save"],
  ["* [::1]:8080/a", "* [::1]:8080/a"],
  ["POST erp.example.com/", "POST erp.example.com/*"],
  ["POST erp.example.com*", "POST erp.example.com/*"],
  ["POST 127.0.0.1:8080*", "POST 127.0.0.1:8080/*"],
  ["POST 127.0.0.1:*/invoices", "POST 127.0.0.1/invoices"],
  ["POST /invoices*", "POST */invoices*"],
  ["POST */invoices", "POST */invoices"],
  ["writes", "*/*"],
])("the rule %j is read as %s", (typed, rule) => {
  expect(RequestRule.parse(typed)).toBe(rule);
});

test.each([
  [HostPattern, "https://erp.example.com/new", 'write "erp.example.com"'],
  [HostPattern, "a.com, b.com", "is not a host"],
  [HostPattern, "erp*.com", "is not a host"],
  [HostPattern, "192.168.*", "is not a host"],
  [HostPattern, "user:pass@a.com", "is not a host"],
  [HostPattern, "a.com:70000", "is not a host"],
  [HostPattern, "", "is not a host"],
  [RequestRule, "POST", 'write "POST */*"'],
  [RequestRule, "PSOT a.com/x", "unknown method"],
  [RequestRule, "POST a.com /x", "is not a rule"],
  [RequestRule, "POST a.com/#/invoices", "never sends"],
  [RequestRule, "write", '"writes"'],
])("bad input gets one line that says what to write: %#", (schema, typed, advice) => {
  expect(schema.safeParse(typed).error.issues).toMatchObject([{ message: expect.stringContaining(advice) }]);
});

test("no input throws, and parsing a result again changes nothing", () => {
  const pieces = "* . : / [ ] :: 1 80 0x7f ffff a Ü ß 。 ＊ %2e %2a http:// POST ? @ 10.0.0.0 writes".split(
    " ",
  );
  const typed = fc.array(fc.constantFrom(...pieces, " "), { maxLength: 7 }).map((some) => some.join(""));
  fc.assert(
    fc.property(fc.constantFrom(HostPattern, RequestRule), typed, (schema, text) => {
      const { data } = schema.safeParse(text);
      expect(data && schema.parse(data)).toBe(data);
    }),
    { seed: 1, numRuns: 5000 },
  );
});

test.each([
  ["example.com", "EXAMPLE.com.", 8443, true],
  ["example.com", "www.example.com", 443, false],
  ["example.com:443", "example.com", 80, false],
  ["*.example.com", "a.b.example.com", 443, true],
  ["*.example.com", "example.com", 443, false],
  ["*.example.com", "badexample.com", 443, false],
  ["127.0.0.1:80", "[::ffff:7f00:1]", 80, true],
  ["10.1.0.0/16", "10.1.2.3", 80, true],
  ["10.1.0.0/16", "10.2.0.1", 80, false],
  ["10.1.0.0/16", "[fd00::1]", 80, false],
  ["not a host", "example.com", 80, false],
])("whether %s covers %s:%d is %s", (pattern, host, port, expected) => {
  expect(matchesHost(pattern, host, port)).toBe(expected);
});

test.each([
  ["https://user:pass@ERP.example.com./new?x", "erp.example.com"],
  ["https://erp.example.com:8443/", "erp.example.com:8443"],
  ["http://localhost/", "localhost:80"],
  ["https://[::1]/", "[::1]:443"],
])("opening %s allows %s", (url, entry) => {
  expect(hostOf(url)).toBe(entry);
});

test("a URL's host is never taken for a pattern", () => {
  expect(() => hostOf("http://*/")).toThrow("has no valid host");
});

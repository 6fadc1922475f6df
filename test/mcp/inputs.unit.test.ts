import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { checkInputs } from "../../cli/mcp/inputs.js";
import { InputError } from "../../task/errors.js";
import { parseFields, parseSpec } from "../../task/parse.js";
import { allowedHosts, fillSpec } from "../../task/template.js";

const check = (task: object, inputs: Record<string, string>) => () =>
  checkInputs(parseFields({ goal: "Work", ...task }), inputs);

test.each([
  [{ open: "{{x}}" }, "https://other.test/"],
  [{ open: "{{x}}", inputs: { x: "https://erp.test/" } }, "https://erp.test@other.test/"],
  [{ open: "{{x}}", inputs: { x: "https://erp.test/" } }, "https://erp.test:8443/"],
  [{ open: "{{x}}", inputs: { x: "calc" } }, "HTTP://other.test"],
  [{ open: "{{x}}", allow: "*" }, "http://intranet.test/"],
  [
    { open: "{{x}}", allow: "*.erp.test", checks: { http: "https://api.erp.test/" } },
    "https://api.erp.test/",
  ],
  [{ open: "https://{{x}}.erp.test/", allow: "*.erp.test" }, "admin"],
  [{ open: "https://erp.test{{x}}" }, ".other.test"],
  [{ open: "https://erp.test:{{x}}/", inputs: { x: 443 } }, "9000"],
  [{ open: "https://erp.test/", allow: "*", checks: { http: "{{x}}" } }, "https://other.test/ok"],
])("inputs cannot choose a host: %j with %s", (task, x) => {
  expect(check(task, { x })).toThrow(/a host that the task file does not name/);
});

test.each([
  [{ open: "https://erp.test/invoices/{{x}}" }, "//other.test/@"],
  [{ open: "{{x}}", allow: "erp.test" }, "https://ERP.test./invoices/7"],
  [{ open: "{{x}}", inputs: { x: "https://erp.test/" } }, "https://erp.test/other"],
  [{ open: "https://{{x}}.erp.test/", allow: ["eu.erp.test", "us.erp.test"] }, "us"],
  [{ allow: "*.erp.test", checks: { http: "https://api.erp.test/{{x}}" } }, "A-17"],
])("inputs can choose among what the file names: %j with %s", (task, x) => {
  expect(check(task, { x })).not.toThrow();
});

test("an input that the file does not take, a missing one and one that names a secret are refused", () => {
  const task = { goal: "Enter {{number}}", inputs: { vendor: "Acme" }, secrets: "otp" };
  expect(check(task, { number: "1", vendr: "B" })).toThrow('no input "vendr". Did you mean "vendor"?');
  expect(check(task, { vendor: "B" })).toThrow('needs the input "number"');
  expect(check(task, { number: "{{ secret:otp }}" })).toThrow("must not name a secret");
});

test("whatever inputs are taken, the sandbox is allowed no host that the file does not name", () => {
  const pieces = [
    "https://",
    "http:",
    "erp.test",
    "eu.",
    "other.test",
    ":8443",
    "/",
    "\\",
    "@",
    "#",
    ".",
    "{{b}}",
  ];
  const value = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((some) => some.join(""));
  const open = fc.constantFrom(
    "{{a}}",
    "{{a}}{{b}}",
    "https://{{a}}",
    "https://erp.test{{a}}",
    "http{{a}}{{b}}",
  );
  let taken = 0;
  fc.assert(
    fc.property(open, value, value, (open, a, b) => {
      const spec = parseFields({ goal: "{{a}} {{b}}", open, allow: ["erp.test", "*.erp.test"] });
      try {
        checkInputs(spec, { a, b });
        const hosts = allowedHosts(fillSpec(parseSpec(spec, { a, b })));
        taken += hosts.length - spec.allow.length;
        return hosts.every((host) => spec.allow.includes(host));
      } catch (error) {
        return error instanceof InputError;
      }
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect(taken).toBeGreaterThan(20);
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { readSecrets } from "../../settings/secrets.js";
import { InputError } from "../../task/errors.js";
import { tempFolder } from "../support/services.js";

const file = join(tempFolder(), "secrets.yaml");

function read(text: string, names = ["pin"], env = {}) {
  writeFileSync(file, text);
  return readSecrets(file, names, env);
}

test.each(["007", "1e3", "0x1F", "1.50", "true", "null", "2027-01-02"])(
  "the value %s stays text",
  async (value) => {
    expect(await read(`pin: { value: ${value}, host: erp.example.com }`)).toEqual([
      { name: "pin", value, hosts: ["erp.example.com"], totp: false },
    ]);
  },
);

test("any value comes back from JSON as it is, read afresh each time", async () => {
  const property = fc.asyncProperty(fc.string({ minLength: 1, unit: "grapheme" }), async (value) => {
    const [secret] = await read(JSON.stringify({ pin: { value, app: "calc", totp: true } }));
    expect(secret).toMatchObject({ value, app: "calc", totp: true });
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a value can come from a variable, in a file with a BOM and CRLF", async () => {
  const text = "\ufeffpin:\r\n  env: PIN\r\n  host: [a.example.com, b.example.com]\r\n";
  expect(await read(text, ["pin"], { PIN: "1234" })).toMatchObject([
    { value: "1234", hosts: ["a.example.com", "b.example.com"] },
  ]);
});

test("a broken secret does not stop a task that does not use it", async () => {
  expect(await read("pin: { value: a, app: calc }\nother: { value: b }")).toHaveLength(1);
});

test.each([
  ["pim: { value: MARK, app: calc }", /no secret "pin".*Did you mean "pim"/],
  ["pin: { value: MARK }", /needs a host or an app/],
  ["pin: { value: MARK, host: '*' }", /needs a host such as/],
  ["pin: { value: a, host: MARK/MARK }", /needs a host such as/],
  ["pin: { value: MARK, env: PIN, app: calc }", /either a value or an env/],
  ["pin: { env: MARK, app: calc }", /variable that is not set/],
  ["pin: { value: a,MARK, app: calc }", /no other key/],
  ["pin: MARK", /must be written as/],
  ["pin: { value: [MARK], app: calc }", /not text/],
  ["{ pin:MARK }", /must hold lines such as/],
  ['pin:\n  value: "MARK\n', /not valid YAML at line \d/],
  ["pin:\n  value: !MARK a\n  app: calc", /not valid YAML at line 2/],
  ["pin:\n  value: *MARK\n  app: calc", /not valid YAML/],
  ["pin:\n  value: &MARK a\n  app: calc", /not valid YAML/],
])("%j is refused without quoting its value", async (text, message) => {
  const error = await read(text).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
  expect(error.stack).not.toContain("MARK");
});

test("no error quotes a value, whatever characters surround it", async () => {
  const noise = fc.string({ unit: fc.constantFrom(..."!&*#|>%@`'\"{}[],:?- \n\\".split("")), maxLength: 3 });
  const property = fc.asyncProperty(noise, noise, async (before, after) => {
    const message = await read(`pin:\n  app: calc\n  value: ${before}MARK${after}\n`).then(
      () => "",
      (error) => error.message,
    );
    expect(message).not.toContain("MARK");
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

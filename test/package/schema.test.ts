import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { Ajv } from "ajv";
import fc from "fast-check";
import { parse } from "yaml";
import { packageFile } from "../../settings/package.js";
import { parseFields } from "../../task/parse.js";
import { Spec } from "../../task/spec.js";

const schemaOf = (name: string) => JSON.parse(readFileSync(packageFile(`${name}.schema.json`), "utf8"));
const schema = schemaOf("task");
const fits = new Ajv({ allowUnionTypes: true }).compile(schema);

function parses(task: unknown) {
  try {
    return Boolean(parseFields(task));
  } catch {
    return false;
  }
}

test.each(["task", "routine"])("%s.schema.json is what `npm run schema` writes", (name) => {
  const written = execFileSync(process.execPath, [packageFile("scripts/schema.js"), name], {
    encoding: "utf8",
  });
  expect(schemaOf(name)).toEqual(JSON.parse(written));
});

test("every field has a description, at any depth", () => {
  const fields = (node): [string, { description?: string }][] =>
    typeof node === "object" && node
      ? [...Object.entries(node.properties ?? {}), ...Object.values(node).flatMap(fields)]
      : [];
  expect(fields(schema).map(([name]) => name)).toEqual(
    expect.arrayContaining(["goal", "usd", "contains", "window"]),
  );
  const followed = (field) => (field.$ref ? schema.definitions[field.$ref.split("/").at(-1)] : field);
  expect(fields(schema).filter(([, field]) => !field.description && !followed(field).description)).toEqual(
    [],
  );
});

const examples = readdirSync(packageFile("examples"), { recursive: true, encoding: "utf8" });
test.each(examples.filter((path) => /(?<!\.routine)\.yaml$/.test(path)))(
  "examples/%s fits the schema",
  (path) => {
    const task = parse(readFileSync(packageFile(`examples/${path}`), "utf8"));
    expect([fits(task), fits.errors, parses(task)]).toEqual([true, null, true]);
  },
);

test.each(["examples/invoices", "examples/redmine/tickets", "test/apps/tryton"])(
  "%s.routine.yaml fits its schema",
  (path) => {
    const fitsRoutine = new Ajv({ allowUnionTypes: true }).compile(schemaOf("routine"));
    const routine = parse(readFileSync(packageFile(`${path}.routine.yaml`), "utf8"));
    expect([fitsRoutine(routine), fitsRoutine.errors]).toEqual([true, null]);
  },
);

test("the schema and the parser agree on which values each field takes", () => {
  const texts = [
    "bash",
    "zoom",
    "low",
    "prune",
    "computer_20251124",
    "800x600",
    "a.test",
    "https://a.test/ü b",
  ];
  const singles = [
    [...texts, "POST a.test/*", "writes", "all", null, true, 7, {}],
    [{ turns: 3 }, { turns: 0 }, { usd: 0.5, wait: "2h" }, { usd: "1" }, { trns: 1 }, { a: 1, b: false }],
    [{ run: "true" }, { look: "x", run: "y" }, { http: "u", contains: 5 }, { http: "u", contains: ["a"] }],
    [
      { requests: "writes" },
      { requests: ["POST a.test/*"] },
      { actions: "all" },
      { actions: { text: "F5" } },
    ],
  ].flat();
  const cases = ["gaol", ...Object.keys(Spec.shape)].flatMap((field) =>
    singles
      .flatMap((one) => [one, [one]])
      .map((value) => ({ field, value, parsed: parses({ goal: "g", [field]: value }) })),
  );
  // What a host, a size or a URL looks like is the parser's alone, so only there may the schema take more.
  const isLeftToParser = ({ field, value, parsed }) =>
    !parsed && typeof [value].flat()[0] === "string" && ["allow", "display", "notify"].includes(field);
  const differing = cases.filter(
    ({ field, value, parsed }) => fits({ goal: "g", [field]: value }) !== parsed,
  );
  expect(differing.filter((one) => !isLeftToParser(one))).toEqual([]);
  expect([...new Set(cases.filter(({ parsed }) => parsed).map(({ field }) => field))]).toEqual(
    Object.keys(Spec.shape),
  );
});

test("the schema takes any inputs and output schema that the parser takes, and the task as it is stored", () => {
  const task = fc.record({
    $schema: fc.constant("task.schema.json"),
    goal: fc.string({ unit: "grapheme" }),
    inputs: fc.dictionary(fc.string(), fc.oneof(fc.string(), fc.integer(), fc.boolean())),
    output: fc.dictionary(fc.string(), fc.jsonValue()),
  });
  fc.assert(
    fc.property(task.filter(parses), (one) => fits(one) && fits(parseFields(one))),
    { seed: 1 },
  );
});

import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { BASE_ENV, tempFolder } from "../support/services.js";
import { deskhand } from "./cli.js";

const cwd = tempFolder();
writeFileSync(join(cwd, "misspelt.yaml"), "goal: Do it\nalow: [example.com]\n");

const routine = (step: string) => `parts:
  - name: Enter it
    lookUp:
      steps: [{ open: "http://erp.example.com/invoices/{{ number }}" }]
      ready: { text: Invoices }
      found: { text: Saved }
    steps:
      - open: http://erp.example.com/new
      - ${step}
      - save: { role: button, name: Save }
`;
const STEPS = {
  good: '{ fill: { label: Number }, with: "{{ number }}" }',
  step: '{ fil: { label: Number }, with: "{{ number }}" }',
  column: '{ fill: { label: Number }, with: "{{ numbr }}" }',
};
for (const [name, step] of Object.entries(STEPS)) {
  writeFileSync(join(cwd, `${name}.routine.yaml`), routine(step));
  writeFileSync(
    join(cwd, `${name}.yaml`),
    `goal: Enter {{number}}
routine: ${name}.routine.yaml
table: { key: number, lines: [amount], types: { date: date, pdf: file } }`,
  );
}
writeFileSync(join(cwd, "a.pdf"), "%PDF");
const TABLES = {
  good: ["A,2026-12-03,1,a.pdf"],
  date: ["A,03/12/2026,1,a.pdf"],
  lines: ["A,2026-12-03,1,a.pdf", "A,2026-12-04,2,a.pdf"],
  pdf: ["A,2026-12-03,1,a.pdf", "B,2026-12-03,1,b.pdf"],
};
for (const [name, rows] of Object.entries(TABLES))
  writeFileSync(join(cwd, `${name}.csv`), ["Number,Date,Amount,PDF", ...rows].join("\n"));

test.each([
  [["run", "Do it"], { ANTHROPIC_API_KEY: "" }, /ANTHROPIC_API_KEY is not set/],
  [["run", "Do it"], { DESKHAND_SANDBOX: "none" }, /DESKHAND_SANDBOX must be one of/],
  [["run", "Do it", "--model", "claude-opus-56"], {}, /Unknown model.*claude-opus-5-6/],
  [["run", "misspelt.yaml"], {}, /alow.*allow/],
  [["run", "missing.yaml"], {}, /missing\.yaml/],
  [["run", "Do it", "--file", "missing.xlsx"], {}, /missing\.xlsx/],
  [["run", "Do it", "--display", "8000x6000"], {}, /display.*3840x2160/],
  [["run", "Do it", "--usd", "1,50"], {}, /--usd takes a number/],
  [["run", "Do it", "--input", "number"], {}, /NAME=VALUE/],
  [["run", "Do it", "--out", "misspelt.yaml/out"], {}, /not a folder/],
  [["run", "Do it", "--id", "../up"], {}, /\.\.\/up/],
  [["run", "Do it", "--secret", "password"], {}, /no secret "password"/],
  [["run", "Do it", "--modle", "x"], {}, /unknown option.*--model/],
  [["batch", "step.yaml", "good.csv"], {}, /step\.routine\.yaml:9: .*\.fil".*"fill"/],
  [["batch", "column.yaml", "good.csv"], {}, /column\.routine\.yaml:9: .*"numbr".*"Number"/],
  [["batch", "good.yaml", "date.csv"], {}, /date\.csv.*03\/12\/2026/],
  [["batch", "good.yaml", "lines.csv"], {}, /lines\.csv: Row 3 has "2026-12-04".*row 2/],
  [["batch", "good.yaml", "pdf.csv"], {}, /pdf\.csv.*3.*b\.pdf/],
  [["approve", "task"], {}, /missing required argument 'request'/],
])("%j with %j gets one line and status 2, and starts nothing", async (args, more, message) => {
  const folder = tempFolder();
  const env = {
    ...BASE_ENV,
    DESKHAND_HOME: join(folder, "home"),
    ANTHROPIC_API_KEY: "key",
    ANTHROPIC_BASE_URL: "http://127.0.0.1:9",
    ...more,
  };
  const { code, stdout, stderr } = await deskhand([...args, "--json"], env, cwd);
  expect(stderr).toMatch(message);
  expect(stderr).toMatch(/^error: [^\n]+\n$/);
  expect({ code, stdout, made: readdirSync(folder) }).toEqual({ code: 2, stdout: "", made: [] });
});

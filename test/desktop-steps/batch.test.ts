import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import { cropOf } from "../../activities/crop.js";
import { fileOf, tableOf, uniqueName } from "../batch/office.js";
import { key, open, openDesk } from "../executor/desk.js";
import { useLedgers } from "../rows/office.js";
import { tempFolder } from "../support/services.js";
import { ledger, REGIONS, rowsIn, SAVE, TO_NEW_ROW } from "./calc.js";

const office = useLedgers({ ANTHROPIC_API_KEY: "" });

function taskWith(routine: unknown, content = ledger()) {
  const files = [fileOf("book.xlsx", content)];
  const goal = "Enter {{number}} from {{supplier}}.";
  return { name: uniqueName(), goal, files, open: "book.xlsx", table: { key: "number" }, routine };
}

const routineOf = (...steps: unknown[]) => ({ parts: [{ name: "Enter the row", steps }] });

async function run(task: object, rows: object[]) {
  const ended = await office.run(task, tableOf(rows));
  const out = tempFolder();
  await ended.batch.download(out);
  return { ...ended, saved: () => rowsIn(join(out, "book.xlsx")) };
}

test("30 rows go into a sheet that scrolls, once each, and a bad cell leaves nothing of its row", async () => {
  // The number is typed before the supplier is refused, so a bad row leaves a cell behind in the open sheet.
  const typing = [{ type: "{{ number }}\t" }, { type: "{{ supplier }}\t{{ amount }}\n" }];
  const task = { ...taskWith(routineOf(TO_NEW_ROW, typing, SAVE)), display: "800x600" };
  const good = Array.from({ length: 30 }, (_, at) => ({
    number: `INV-${at + 1}`,
    supplier: ["Müller & Söhne", "Acme, Inc.", "Čech = syn"][at % 3],
    amount: at * 12.25 - 50,
  }));
  const rows = good.toSpliced(25, 0, { number: "BAD-1", supplier: "=1+1", amount: 1 });

  const first = await run(task, rows);
  expect(first.rows.filter(({ state }) => state !== "succeeded")).toMatchObject([
    { key: "BAD-1", state: "failed", reason: 'The value "=1+1" would become a formula in Calc.' },
  ]);
  expect(first.rows.filter(({ by }) => by === "routine")).toHaveLength(30);
  expect(first.saved()).toEqual(good.map((row) => Object.values(row)));

  const again = await office.run(task, tableOf(good.slice(0, 2)));
  expect(again.states).toBe("skipped skipped");
});

test("a run check is the look-up of a task without a network, and one that cannot run enters nothing", async () => {
  const task = {
    ...taskWith(routineOf({ press: "ctrl+End" }, { type: "{{ number }} {{ supplier }}\n" }, SAVE)),
    files: [fileOf("note.txt", "A-1 Acme\n")],
    open: "note.txt",
    checks: [{ run: 'grep -Fx "$INPUT_NUMBER $INPUT_SUPPLIER" note.txt' }],
  };
  const rows = ["A-1", "A-2"].map((number) => ({ number, supplier: "Acme" }));
  expect((await run(task, rows)).states).toBe("skipped succeeded");
  const broken = { ...task, name: uniqueName(), checks: [{ run: "no-such-program" }] };
  expect((await run(broken, rows.slice(1))).states).toBe("failed");
});

test("a routine file's images fill a dialog's fields, and the timeline calls them by their files", async () => {
  const image = (name: string, side?: string) => ({ image: `${name}.png`, side });
  const routine = routineOf(
    { press: "ctrl+h" },
    { fill: image("findLabel", "right"), with: "open {{ number }}" },
    { fill: image("replaceLabel", "right"), with: "{{ supplier }}" },
    // Replace All lists its results in a dialog of their own.
    [{ press: "alt+l" }, { press: "Escape" }],
    { click: image("closeButton") },
    SAVE,
  );
  const file = fileOf("routine.json", JSON.stringify(routine));
  const desk = await openDesk({ files: { "book.xlsx": ledger() } });
  const frame = await desk.act(open("book.xlsx"), key("ctrl+h")).then(desk.look).finally(desk.close);
  for (const name of ["findLabel", "replaceLabel", "closeButton"]) {
    const [, base64] = (await cropOf(frame, REGIONS[name])).split(",");
    writeFileSync(join(dirname(file), `${name}.png`), base64!, "base64");
  }

  const task = taskWith(file, ledger(["A-1", "open A-1"], ["A-2", "open A-2"]));
  const { rows, saved } = await run(task, [{ number: "A-2", supplier: "Łódź" }]);
  expect(rows).toMatchObject([{ state: "succeeded", reason: null }]);
  const steps = (await office.rig.deskhand.task(rows[0].task).log()).filter(
    ({ event }) => event.kind === "steps",
  );
  expect(JSON.stringify(steps)).toMatch(/Click the image ..closeButton.png/);
  expect(JSON.stringify(steps)).not.toContain("base64");
  expect(saved()).toEqual([
    ["A-1", "open A-1"],
    ["A-2", "Łódź"],
  ]);
});

// `npm run histories` records the histories that test/workflows/histories lacks. It never replaces one.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { historyToJSON } from "@temporalio/common/proto-utils";
import {
  bash,
  cutOff,
  finish,
  inOrder,
  once,
  requestApproval,
  saveProgress,
  say,
  screenshot,
} from "../../demo/scripted-model/index.js";
import { packageFile } from "../../settings/package.js";
import { invoices, routineTask, tableOf } from "../batch/office.js";
import { oversee } from "../rows/teacher.js";
import { clerk } from "../support/clerk.js";
import { eventually } from "../support/eventually.js";
import { startInvoiceApp } from "../support/simple-app/index.js";
import { killPart } from "../support/victims.js";
import { sessionOf, useOffice } from "../tasks/office.js";

const office = useOffice();
const folder = packageFile("test/workflows/histories");

/** Each plays a task to its end, and returns the ids of the workflows to record. */
const SCENARIOS = {
  async "approval-and-sessions"({ rig, pad }) {
    const first = inOrder([requestApproval("Pay"), screenshot(), saveProgress("Approved.")]);
    const second = inOrder([finish(), [bash("touch paid"), finish()]]);
    const spec = {
      goal: "Pay.",
      tools: ["bash"],
      session: { turns: 4 },
      checks: [{ run: "test -e paid" }],
      notify: pad.url,
    };
    const { task } = await rig.run(spec, (request) => (sessionOf(request) === 1 ? first : second)(request));
    await task.tell("Mind the date.");
    await task.pause();
    await task.approve("r1", { by: "manager" });
    await task.resume({ tookOver: true });
    await task.wait();
    return [task.id];
  },

  async "limit-and-failure"({ rig }) {
    const script = inOrder([once(cutOff(screenshot()), say("Hm.")), say("What now?")]);
    const { task } = await rig.run({ goal: "Think.", limits: { turns: 1 } }, script);
    await task.approve("r1");
    await task.wait({ pending: true });
    await task.deny("r2");
    await task.wait();
    return [task.id];
  },

  async "lost-desktop-and-cancel"({ rig, pad }) {
    const task = await rig.start({ goal: "Hold.", open: pad.url }, () => ({
      action: "hold_key",
      text: "shift",
      duration: 300,
    }));
    await eventually(() => expect(pad.got("keydown")).toHaveLength(1));
    killPart(rig.worker.home, "X");
    await task.wait({ pending: true });
    await task.answer("r1", "Go on.");
    await eventually(() => expect(pad.got("keydown")).toHaveLength(2));
    await task.cancel();
    await task.wait();
    return [task.id];
  },

  async "cancel-during-a-reply"({ rig }) {
    const task = await rig.start({ goal: "Think." }, () => new Promise(() => {}));
    await eventually(() => expect(rig.model.requests).toHaveLength(1));
    await task.cancel();
    await task.wait();
    return [task.id];
  },

  async "batch-and-rows"({ rig }) {
    const app = await startInvoiceApp();
    rig.play(clerk({ seed: 1 }));
    // The routine does not know the dialog, so the model does the first row.
    Object.assign(app.switches, { dialog: true, slowSave: () => (app.switches.dialog = false) });
    const task = { ...routineTask(app), approve: { requests: [`POST ${app.host}/invoices*`] } };
    const batch = await rig.deskhand.startBatch(task, tableOf(invoices(4).slice(1)), {
      key: "number",
      usd: 5,
    });
    const { rows } = await oversee(batch);
    await app.close();
    return [batch.id, rows[0].task, rows.at(-1).task];
  },
};

/** A replay needs nothing that names the machine on which it was recorded. */
const anonymous = (name, value) =>
  ["identity", "stackTrace", "workerInstanceKey"].includes(name) ? undefined : value;

test.each(Object.keys(SCENARIOS))("%s is recorded", async (name) => {
  const file = join(folder, `${name}.jsonl`);
  if (!existsSync(file)) {
    const ids = await SCENARIOS[name](office);
    await Promise.allSettled(ids.map((id) => office.rig.temporal.workflow.getHandle(id).result()));
    const histories = (await Promise.all(ids.map((id) => office.rig.histories(id)))).flat();
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      file,
      histories
        .map((history) => `${JSON.stringify(JSON.parse(historyToJSON(history)), anonymous)}\n`)
        .join(""),
    );
  }
  expect(existsSync(file)).toBe(true);
});

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { packageFile } from "../settings/package.js";
import type { TaskFile } from "../task/spec.js";
import { startSampleApp } from "./invoice-app/index.js";
import { newLogin, secretsOf } from "./invoice-app/login.js";
import { startScriptedModel } from "./scripted-model/index.js";
import { teacher } from "./teacher.js";

/** The table has one more, whose vendor the app lacks. */
export const GOOD_INVOICES = 5;

/** Starts the sample app and a scripted model that teaches its routine, and gives what a batch needs. */
export async function startDemo() {
  const login = newLogin();
  const routine = readFileSync(packageFile("examples/invoices.routine.yaml"), "utf8");
  const [app, model] = await Promise.all([
    startSampleApp(login),
    startScriptedModel({ script: teacher(routine) }),
  ]);
  const task = {
    // Rows and routines are remembered under the name, and each demo begins with an app that has none of the rows.
    name: `demo-invoices-${randomBytes(3).toString("hex")}`,
    goal: `Enter invoice {{number}} from {{vendor}}, dated {{date}}, with {{lines}}. Its total must be {{total}}.
The password is {{secret:password}} and the code is {{secret:otp}}.`,
    open: app.url,
    secrets: ["password", "otp"],
    table: {
      key: "number",
      lines: ["description", "amount"],
      types: { date: "date", amount: "number", total: "number" },
    },
    approve: { requests: "writes", except: [`POST ${app.host}/login*`] },
  } satisfies TaskFile;
  return {
    task,
    table: packageFile("examples/invoices.csv"),
    secrets: secretsOf(login, app.host),
    api: { baseUrl: model.url, apiKey: model.apiKey },
    app,
    async close() {
      await Promise.all([app.close(), model.close()]);
    },
  };
}

export type Demo = Awaited<ReturnType<typeof startDemo>>;

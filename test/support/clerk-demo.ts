import { newLogin, secretsOf } from "../../demo/invoice-app/login.js";
import { startScriptedModel } from "../../demo/scripted-model/index.js";
import type { TaskFile } from "../../task/spec.js";
import { CLERK_GOAL, type ClerkOptions, clerk } from "./clerk.js";
import { startInvoiceApp } from "./simple-app/index.js";

/** Starts the simple app and the clerk, and gives what a worker needs to enter one invoice behind a login. */
export async function startClerkDemo(options: ClerkOptions = {}) {
  const login = newLogin();
  const [app, model] = await Promise.all([
    startInvoiceApp({ login }),
    startScriptedModel({ script: clerk(options) }),
  ]);
  const task = {
    name: "enter-invoice",
    goal: CLERK_GOAL,
    inputs: {
      number: "INV-2041",
      vendor: "Müller Bürobedarf",
      date: "2027-01-02",
      quantity: "12",
      amount: "1480.50",
    },
    open: `${app.url}/invoices/new`,
    secrets: ["password", "otp"],
    approve: { requests: [`POST ${app.host}/invoices*`] },
    checks: [{ http: `${app.url}/api/invoices/{{number}}`, contains: ["{{vendor}}", "{{amount}}"] }],
  } satisfies TaskFile;
  return {
    task,
    /** The content of the worker's secrets file. */
    secrets: secretsOf(login, app.host),
    api: { baseUrl: model.url, apiKey: model.apiKey },
    /** `app.invoices` is the app's own record of what was saved. */
    app,
    model,
    async close() {
      await Promise.all([app.close(), model.close()]);
    },
  };
}

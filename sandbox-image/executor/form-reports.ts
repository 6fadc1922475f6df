// Pages report their forms ahead of time, since one whose request is held for a person cannot be queried.
import { z } from "zod";
import { Form } from "../../task/form.js";
import { isJson } from "../../task/text.js";
import type { DevTools } from "./devtools.js";
import { FORM_BINDING, REPORT_FORMS } from "./steps/dom/form-reports.js";

/** A world of our own shares the page's DOM, but the page can neither call the binding nor alter the script. */
const WORLD = "deskhand-forms";

const Called = z.object({ name: z.string(), payload: z.string() });

/** Has each frame of this session report its form from now on. */
export function askForForms(devtools: DevTools, session: string): Promise<unknown>[] {
  const script = { source: REPORT_FORMS, worldName: WORLD, runImmediately: true };
  return [
    devtools.send("Runtime.addBinding", { name: FORM_BINDING, executionContextName: WORLD }, session),
    devtools.send("Page.addScriptToEvaluateOnNewDocument", script, session),
  ];
}

/** A report that is not a form gives null, since the form before it would explain the wrong request. */
export function onForm(devtools: DevTools, listener: (form: Form | null) => void): void {
  devtools.on("Runtime.bindingCalled", Called, ({ name, payload }) => {
    if (name !== FORM_BINDING) return;
    listener((isJson(payload) && Form.safeParse(JSON.parse(payload)).data) || null);
  });
}

import type { Frame } from "playwright-core";
import { Form } from "../../../task/form.js";
import type { Target } from "../../../task/routine.js";
import { within } from "../../waiting.js";
import { FIELD_PARTS } from "./dom/fields.js";
import { onScreen } from "./dom/region.js";
import { sourceOfCall } from "./dom/source.js";
import { ACTION_OPTIONS } from "./input.js";
import type { Match, StepPage } from "./step-page.js";

/** A frame that does not answer within this time is skipped. */
const FRAME_MS = 2000;
/** As many as the schema allows. */
const MAX_FIELDS = 500;

type Reader = (control?: Element) => Form;

const READER = sourceOfCall(
  (parts): Reader =>
    (control) =>
      parts.readFields(parts, control),
  FIELD_PARTS,
);

/** Reads the fields of all visible frames. The target is scrolled into view and reported as the form's control. */
export async function readForm(stepPage: StepPage, target: Target | undefined): Promise<Form> {
  const { page } = stepPage;
  const match = target && (await stepPage.one(target));
  const own = match?.frame ?? page.mainFrame();
  const others = page.frames().filter((frame) => frame !== own);
  const [{ fields, control }, ...rest] = await Promise.all([
    formIn(own, match),
    ...others.map((frame) => within(FRAME_MS, formIfShown(frame)).catch(() => undefined)),
  ]);
  const box = await match?.locator.boundingBox(ACTION_OPTIONS);
  return Form.parse({
    fields: [...fields, ...rest.flatMap((form) => form?.fields ?? [])].slice(0, MAX_FIELDS),
    control: control && { ...control, region: box ? await page.evaluate(onScreen, box) : undefined },
  });
}

async function formIn(frame: Frame, match?: Match): Promise<Form> {
  const reader = await frame.evaluateHandle<Reader>(READER);
  const reading = match
    ? match.locator.evaluateAll(([control], read) => read(control), reader)
    : reader.evaluate((read) => read());
  return reading.finally(() => reader.dispose());
}

async function formIfShown(frame: Frame): Promise<Form | undefined> {
  const element = frame.parentFrame() && (await frame.frameElement());
  const isShown = !element || (await element.isVisible().finally(() => element.dispose()));
  return isShown ? formIn(frame) : undefined;
}

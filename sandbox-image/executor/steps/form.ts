import type { Frame } from "playwright-core";
import { Form } from "../../../task/form.js";
import type { Target } from "../../../task/routine.js";
import { within } from "../../waiting.js";
import { FIELD_PARTS } from "./dom/fields.js";
import { onScreen } from "./dom/region.js";
import { sourceOfCall } from "./dom/source.js";
import { ACTION } from "./input.js";
import type { Match, StepPage } from "./step-page.js";

/** A frame that does not answer has nothing to tell. */
const FRAME_MS = 2000;
/** As many as the schema allows. */
const MOST_FIELDS = 500;

type Reader = (control?: Element) => Form;

const READER = sourceOfCall(
  (parts): Reader =>
    (control) =>
      parts.readFields(parts, control),
  FIELD_PARTS,
);

/** The fields of all frames that can be seen, with the target, brought into view, as their control. */
export async function readForm(scene: StepPage, target: Target | undefined): Promise<Form> {
  const { page } = scene;
  const match = target && (await scene.one(target));
  const own = match?.frame ?? page.mainFrame();
  const others = page.frames().filter((frame) => frame !== own);
  const [{ fields, control }, ...rest] = await Promise.all([
    formIn(own, match),
    ...others.map((frame) => within(FRAME_MS, formIfShown(frame)).catch(() => undefined)),
  ]);
  const box = await match?.locator.boundingBox(ACTION);
  return Form.parse({
    fields: [...fields, ...rest.flatMap((form) => form?.fields ?? [])].slice(0, MOST_FIELDS),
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

import type { Form } from "../../../task/form.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import type { Scene } from "./scene.js";

export async function readForm(scene: Scene, target: Target | undefined): Promise<Form> {
  if (target) await scene.one(target);
  return { fields: [], control: target && { label: describeTarget(target) } };
}

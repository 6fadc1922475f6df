import type { Region } from "../../../../task/action.js";
import { FIELD_PARTS } from "./fields.js";
import { onScreen } from "./region.js";
import { sourceOfCall } from "./source.js";

/** A binding that DevTools exposes only to our isolated world. It takes a `Form` as JSON. */
declare const deskhandForm: (json: string) => void;
export const FORM_BINDING = "deskhandForm";

const PARTS = { ...FIELD_PARTS, onScreen };

/** Reports the form at each event that may submit it, before the page's own listeners get the event. */
function reportForms(parts: typeof PARTS): void {
  const CONTROL =
    "button, a, input, select, textarea, summary, label, [role=button], [role=link], [role^=menuitem], [role=tab], [role=option], [onclick]";
  let used: Element | undefined;
  /** The screen position of this frame's viewport, worked out from the last click. */
  let origin: [number, number] | undefined;

  function regionOf(control: Element): Region | undefined {
    const box = control.getBoundingClientRect();
    if (box.width * box.height === 0) return undefined;
    let { x, y } = box;
    let view: Window = window;
    for (; view.frameElement; view = view.parent) {
      const frame = view.frameElement;
      x += frame.getBoundingClientRect().x + frame.clientLeft;
      y += frame.getBoundingClientRect().y + frame.clientTop;
    }
    if (view === top) return parts.onScreen({ x, y, width: box.width, height: box.height });
    // A cross-origin frame cannot read its own position, so we use the one from the last click.
    if (!origin) return undefined;
    const [left, upper] = origin;
    const at = (start: number, offset: number) => Math.round(start + offset * devicePixelRatio);
    return [at(left, box.left), at(upper, box.top), at(left, box.right), at(upper, box.bottom)];
  }

  function report(control: Element | undefined): void {
    used = control;
    const form = parts.readFields(parts, control);
    if (control && form.control) form.control.region = regionOf(control);
    deskhandForm(JSON.stringify(form));
  }

  function controlOf(event: Event): Element | undefined {
    const path = event.composedPath().filter((one) => one instanceof Element);
    return (
      path.find((one) => one.matches(CONTROL)) ?? path.slice(0, 1).find((one) => !one.matches("html, body"))
    );
  }

  const listen = <Type extends keyof WindowEventMap>(
    type: Type,
    hear: (event: WindowEventMap[Type]) => void,
  ) => addEventListener(type, hear, { capture: true, passive: true });
  listen("click", (event) => {
    if (!event.isTrusted) return;
    const { detail, screenX, screenY, clientX, clientY } = event;
    if (detail > 0) origin = [screenX - clientX * devicePixelRatio, screenY - clientY * devicePixelRatio];
    report(controlOf(event));
  });
  listen("keydown", (event) => {
    const saves = event.key === "Enter" || (event.ctrlKey && event.key === "s");
    if (event.isTrusted && saves) report(controlOf(event));
  });
  // A step's choice in a select fires an untrusted event. It is recognised by the select having the focus.
  listen("change", (event) => {
    const field = controlOf(event);
    if (event.isTrusted || field?.matches(":focus, [type=file]")) report(field);
  });
  listen("submit", (event) => {
    if (event.isTrusted) report(event.submitter ?? used);
  });
}

export const REPORT_FORMS = sourceOfCall(reportForms, PARTS);

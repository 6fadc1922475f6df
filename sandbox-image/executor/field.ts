import { z } from "zod";
import { type FieldKind, Focus } from "../protocol.js";
import { within } from "../waiting.js";
import type { Running } from "./browser.js";

type Field = Pick<Focus, "origin" | "field">;

/** A page that shows an alert answers nothing. After this long the field is `none`, into which no secret is typed. */
const ANSWER_MS = 3000;

const World = z.object({ executionContextId: z.int() });
const Handle = z.object({ objectId: z.string().optional() });
const Described = z.object({
  node: z.object({
    localName: z.string(),
    frameId: z.string().optional(),
    shadowRoots: z.array(z.object({ backendNodeId: z.int(), shadowRootType: z.string() })).default([]),
  }),
});

// These run in a world of our own, which shares the page's DOM but none of its variables or prototypes.
// A tab that steps have used goes on believing that it has the keyboard after another has covered it.
const FOCUSED_IN_DOCUMENT = `Document.prototype.hasFocus.call(document) && !Reflect.get(Document.prototype, "hidden", document)
  ? Reflect.get(Document.prototype, "activeElement", document) : null`;
const FOCUSED_IN_SHADOW = "function () { return this.activeElement }";
const REPORT = `function () {
  const input = this instanceof HTMLInputElement;
  const textual = input ? /^(text|password|email|tel|number|search|url)$/.test(this.type) : this instanceof HTMLTextAreaElement;
  const editable = textual ? !this.readOnly : !input && this.isContentEditable === true;
  return { origin: window.origin, field: !editable ? "none" : input && this.type === "password" ? "password" : "text" };
}`;
// A "show password" button changes the field's type, perhaps its style too, or puts another field in its place.
// An observer runs before the page is next drawn. What is copied from such a field is the dots.
const CONCEAL = `function () {
  const property = "-webkit-text-security";
  const root = this.getRootNode();
  const conceal = () => {
    const twins = this.value ? [...root.querySelectorAll("input")].filter(({ value }) => value === this.value) : [];
    for (const { style } of [this, ...twins])
      if (style.getPropertyValue(property) !== "disc" || !style.getPropertyPriority(property))
        style.setProperty(property, "disc", "important");
  };
  conceal();
  new MutationObserver(conceal).observe(root, { subtree: true, childList: true, attributes: true });
}`;
const Report = z.object({ result: z.object({ value: Focus.pick({ origin: true, field: true }) }) });

/**
 * The kind of field that has the keyboard, and the origin of the frame that it is in. If its kind is in
 * `conceal`, the field shows dots from now on.
 */
export async function focusedField(browser: Running, conceal: FieldKind[]): Promise<Field> {
  const tabs = [...browser.targets.values()].filter(({ type }) => type === "page");
  // Only one tab can have the keyboard, so the others need not be waited for.
  const found = Promise.any(tabs.map(({ session, id }) => fieldIn(browser, session, id, conceal)));
  return (await within(ANSWER_MS, found).catch(() => undefined)) ?? { field: "none" };
}

/** Follows the focus down through shadow roots and frames. Rejects where this frame does not have it. */
async function fieldIn(
  browser: Running,
  session: string,
  frameId: string,
  conceal: FieldKind[],
): Promise<Field> {
  const ask = <T>(result: z.ZodType<T>, method: string, params: object) =>
    browser.devtools.ask(result, method, params, session);
  const handle = async (method: string, params: object) =>
    (await ask(z.object({ result: Handle }), method, params)).result.objectId;

  const world = await ask(World, "Page.createIsolatedWorld", { frameId, worldName: "deskhand" });
  let objectId = await handle("Runtime.evaluate", {
    expression: FOCUSED_IN_DOCUMENT,
    contextId: world.executionContextId,
  });
  if (!objectId) throw new Error("The frame does not have the keyboard.");

  for (;;) {
    const { node }: z.infer<typeof Described> = await ask(Described, "DOM.describeNode", {
      objectId,
      pierce: true,
    });
    // The root element names its own frame; any other element names the frame that it holds.
    if (node.frameId && node.frameId !== frameId) {
      const separate = [...browser.targets.values()].find(({ id }) => id === node.frameId);
      return fieldIn(browser, separate?.session ?? session, node.frameId, conceal);
    }
    // Scripts cannot enter a closed shadow root, but the protocol can.
    const shadow = node.shadowRoots.find(({ shadowRootType }) => shadowRootType !== "user-agent");
    if (!shadow) break;
    const { object } = await ask(z.object({ object: Handle }), "DOM.resolveNode", {
      backendNodeId: shadow.backendNodeId,
      ...world,
    });
    const inner = await handle("Runtime.callFunctionOn", {
      ...object,
      functionDeclaration: FOCUSED_IN_SHADOW,
    });
    if (!inner) break;
    objectId = inner;
  }
  const call = { objectId, functionDeclaration: REPORT, returnByValue: true };
  const report = (await ask(Report, "Runtime.callFunctionOn", call)).result.value;
  if (conceal.some((kind) => kind === report.field))
    await handle("Runtime.callFunctionOn", { objectId, functionDeclaration: CONCEAL });
  return report;
}

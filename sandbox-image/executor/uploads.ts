import { z } from "zod";
import { messageOf } from "../../task/errors.js";
import { within } from "../waiting.js";
import type { DevTools } from "./devtools.js";
import type { Target } from "./targets.js";
import { inWork } from "./work.js";

const Opened = z.object({ backendNodeId: z.int() });
const Attributes = z.object({ node: z.object({ attributes: z.array(z.string()) }) });
const Handle = z.object({ objectId: z.string() });
const Properties = z.object({
  result: z.array(z.object({ name: z.string(), value: Handle.partial().optional() })),
});

/** Shows the dialog of a file input with these attributes, and gives the chosen files once it has closed. */
const choosing = (attributes: string[]) => `new Promise((resolve) => {
  const attributes = ${JSON.stringify(attributes)};
  const input = Object.assign(document.createElement("input"), { type: "file" });
  for (let at = 0; at < attributes.length; at += 2) {
    if (["accept", "multiple", "webkitdirectory"].includes(attributes[at])) input.setAttribute(attributes[at], attributes[at + 1]);
  }
  input.onchange = input.oncancel = () => resolve(window.chosen = [...input.files]);
  document.head.append(input);
  input.click();
})`;

/** A page may open the dialog only for this long after a click. */
const DIALOG_MS = 5000;

const CANCEL = 'function () { this.dispatchEvent(new Event("cancel", { bubbles: true })) }';

/**
 * Lets pages have files from ~/work only. The browser's own dialog reaches all that the browser can read, its
 * cookies too. So no page gets one: a blank tab shows it, and the choice is passed on once it has been checked.
 */
export function restrictUploads(devtools: DevTools, targets: Map<string, Target>) {
  let isChoosing = false;
  let prepared: { path: string; given: (upload: Promise<unknown>) => void } | undefined;

  async function upload(input: z.infer<typeof Opened>, page: string): Promise<void> {
    const { node } = await devtools.ask(Attributes, "DOM.describeNode", input, page);
    // A page often makes the input for this one use. A handle keeps it from being collected meanwhile.
    const { object } = await devtools.ask(z.object({ object: Handle }), "DOM.resolveNode", input, page);
    const blank = await devtools.ask(z.object({ targetId: z.string() }), "Target.createTarget", {
      url: "about:blank",
    });
    const files = await choose(blank.targetId, node.attributes).finally(() =>
      Promise.allSettled([
        devtools.send("Target.activateTarget", { targetId: targets.get(page)?.tab }),
        devtools.send("Target.closeTarget", blank),
      ]),
    );
    await (files.length > 0
      ? devtools.send("DOM.setFileInputFiles", { ...object, files }, page)
      : devtools.send("Runtime.callFunctionOn", { ...object, functionDeclaration: CANCEL }, page));
  }

  /** The paths of the chosen files, or of the chosen folder. None where the choice was cancelled or refused. */
  async function choose(tab: string, attributes: string[]): Promise<string[]> {
    const session = [...targets.values()].find(({ id }) => id === tab)?.session;
    const ask = <T>(result: z.ZodType<T>, method: string, params: object) =>
      devtools.ask(result, method, params, session);
    const evaluate = <T>(result: z.ZodType<T>, expression: string) =>
      ask(z.object({ result }), "Runtime.evaluate", { expression, awaitPromise: true, userGesture: true });

    await devtools.send("Page.setInterceptFileChooserDialog", { enabled: false }, session);
    const { result: list } = await evaluate(Handle, choosing(attributes));
    const { result: entries } = await ask(Properties, "Runtime.getProperties", {
      ...list,
      ownProperties: true,
    });
    const files = entries.filter(({ name }) => /^\d+$/.test(name));
    const paths = await Promise.all(
      files.map(
        async ({ value }) =>
          (await ask(z.object({ path: z.string() }), "DOM.getFileInfo", { ...value })).path,
      ),
    );
    try {
      await Promise.all(paths.map(inWork));
    } catch (error) {
      await evaluate(z.unknown(), `alert(${JSON.stringify(`Nothing was uploaded. ${messageOf(error)}`)})`);
      return [];
    }
    // Each file of a folder has its path starting with that folder's name.
    const { result } = await evaluate(z.object({ value: z.string() }), 'chosen[0]?.webkitRelativePath ?? ""');
    const [first = ""] = paths;
    return result.value ? [first.slice(0, result.value.indexOf("/") - result.value.length)] : paths;
  }

  devtools.on("Page.fileChooserOpened", Opened, (input, page = "") => {
    if (prepared)
      return prepared.given(
        devtools.send("DOM.setFileInputFiles", { ...input, files: [prepared.path] }, page),
      );
    if (isChoosing) return;
    isChoosing = true;
    upload(input, page)
      .catch((error: unknown) => console.error(`An upload failed: ${messageOf(error)}`))
      .finally(() => {
        isChoosing = false;
      });
  });

  return {
    /** Gives this file to the dialog that `ask` opens, without showing it. False where it opens none. */
    async answerNext(path: string, ask: () => Promise<void>): Promise<boolean> {
      const answered = new Promise((given) => (prepared = { path, given }));
      try {
        const [given] = await Promise.all([within(DIALOG_MS, answered), ask()]);
        return given !== undefined;
      } finally {
        prepared = undefined;
      }
    },
  };
}

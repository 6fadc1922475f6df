import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Action, mayCommit } from "../../task/action.js";
import { InputError } from "../../task/errors.js";
import { sameChord } from "../../task/keys.js";
import { clip } from "../../task/text.js";
import { omitBands } from "../frames.js";
import { type EXECUTOR, INSIDE, type Performed } from "../protocol.js";
import type { Handlers } from "../rpc.js";
import { oneAtATime, until } from "../waiting.js";
import type { Apps } from "./apps.js";
import { fieldInPrompt } from "./auth-prompt.js";
import type { Browser } from "./browser.js";
import type { Clipboard } from "./clipboard.js";
import type { Originals } from "./csv/originals.js";
import type { StepRouter } from "./desktop/router.js";
import type { UnsavedChanges } from "./desktop/unsaved.js";
import type { Display } from "./display.js";
import { edit } from "./editor.js";
import { fetchInBrowser } from "./fetch.js";
import { focusedField } from "./field.js";
import { markWritesFinished } from "./finished-writes.js";
import type { IdleDetector } from "./idle-detector.js";
import type { Input, InputDevices } from "./input-devices.js";
import { PngEncoder } from "./png.js";
import type { Remotes } from "./remote/remotes.js";
import type { Requests } from "./requests.js";
import type { Screen } from "./screen.js";
import type { Shell } from "./shell.js";
import type { PageSteps } from "./steps/steps.js";
import type { Windows } from "./windows.js";
import { inWork } from "./work.js";
import type { Workbooks } from "./workbooks.js";

interface Desktop {
  apps: Apps;
  browser: Browser;
  clipboard: Clipboard;
  display: Display;
  devices: InputDevices;
  originals: Originals;
  idle: IdleDetector;
  remotes: Remotes;
  requests: Requests;
  router: StepRouter;
  screen: Screen;
  shell: Shell;
  steps: PageSteps;
  unsaved: UnsavedChanges;
  windows: Windows;
  workbooks: Workbooks;
}

/** All of this time passes only for a request that is not followed, such as a beacon or a service worker's. */
const REQUEST_REPORT_MS = 500;

const done = (text = "OK"): Performed => ({ failed: false, text });

export function createHandlers(desktop: Desktop): Handlers<typeof EXECUTOR> {
  const {
    apps,
    browser,
    clipboard,
    display,
    devices,
    originals,
    idle,
    remotes,
    requests,
    router,
    screen,
    shell,
    steps,
    unsaved,
    windows,
    workbooks,
  } = desktop;
  // An action whose caller has hung up must have let go of its keys before the next begins.
  const inTurn = oneAtATime();
  const png = new PngEncoder(screen.frame);
  const activeWindow = async () => windows.describe(await windows.active());

  async function perform(action: Action, signal: AbortSignal): Promise<Performed> {
    switch (action.action) {
      case "screenshot":
      case "zoom":
        throw new Error(`Use look for ${action.action}.`);
      case "wait":
        await sleep(action.duration * 1000, undefined, { signal });
        return done();
      case "cursor_position": {
        const { pointer } = await display.state();
        return { ...done(`X=${pointer[0]}, Y=${pointer[1]}`), pointer };
      }
      case "open": {
        const opening = await apps.parseTarget(action.target);
        await idle.input(action.action, signal, () => apps.open(opening, signal));
        return done();
      }
      case "step":
        return { ...done(""), report: await router.perform(action, signal) };
      // These wait too, since the file that they read may be one that an app is saving.
      case "bash":
        steps.noteInputOutside();
        await idle.wait("action", signal);
        await workbooks.restore();
        return shell.run(action.command, signal).finally(markWritesFinished);
      case "edit":
        await idle.wait("action", signal);
        return done(
          await edit({ ...action.edit, path: await inWork(action.edit.path) }).finally(markWritesFinished),
        );
      case "bash_restart":
        shell.stop();
        return done("The shell was restarted.");
      default:
        return done(await input(action, signal));
    }
  }

  /** Performs a keyboard or mouse action. Only a copy returns a text. */
  async function input(action: Input, signal: AbortSignal): Promise<string | undefined> {
    router.noteDeviceInput();
    if (action.action === "key" && sameChord(action.text, "ctrl+c")) {
      return clipboard.report(
        () => devices.perform(action, signal).then(() => idle.wait("action", signal)),
        signal,
      );
    }
    if (action.action === "type") originals.requireEncodable(action.text, (await activeWindow()).title);
    await remotes.findFront();
    if (remotes.inFront) steps.noteInputOutside(action.action === "type" ? action.text : "");
    else if (mayCommit(action) && steps.isWatching && (await activeWindow()).app !== "browser")
      steps.noteInputOutside();
    await unsaved.note(action, false);
    await devices.perform(action, signal);
    await remotes.catchUp("sure", signal);
    remotes.requireLive();
    return undefined;
  }

  return {
    perform: (action, signal) =>
      inTurn(async () => {
        try {
          // The action may pass on a workbook that Calc has just saved.
          await workbooks.restore();
          return await perform(action, signal);
        } catch (error) {
          if (error instanceof InputError) return { failed: true, text: clip(error.message, 1000) };
          await devices.release();
          throw error;
        }
      }),

    async look({ wait, held }, signal) {
      const settled = await idle.wait(wait, signal);
      const window = await activeWindow();
      return omitBands({ ...screen.frame, settled, window }, held);
    },

    async snapshot() {
      // A step has waited for its page already, so only the drawing is left.
      await steps.untilDrawn();
      await screen.refresh();
      return { ...display.size, png: png.encode() };
    },

    async focus({ field, conceal = [] }, signal) {
      await idle.wait("action", signal);
      const [window, { pointer }] = await Promise.all([activeWindow(), display.state()]);
      if (!field || window.app !== "browser") return { window, pointer };
      const running = await browser.running();
      const inPage = await focusedField(running, conceal);
      const inPrompt = inPage.origin === undefined && (await fieldInPrompt(running, desktop, signal));
      return { window, pointer, ...(inPrompt || inPage) };
    },

    fetch: ({ url }) => fetchInBrowser(browser, url),

    downloads: (_, signal) => browser.downloads.wait(signal),

    async tryWorkbooks(paths) {
      const refusals = await Promise.all(paths.map(async (path) => workbooks.refusalOf(await inWork(path))));
      return refusals.flatMap((refusal) => refusal ?? []);
    },

    restoreWorkbooks: () => workbooks.restore(),

    async watch({ key, fence }) {
      router.reset();
      await steps.watch(key, fence);
      return null;
    },

    async lastForm(url, signal) {
      // A request can reach the proxy before its form is reported here. Chromium reports the request after the form.
      await until(REQUEST_REPORT_MS, () => requests.isOpen(url), signal);
      return browser.lastForm;
    },

    async tidy(files) {
      for (const file of files) await rm(join(INSIDE.work, file), { force: true });
      shell.stop();
      router.reset();
      await Promise.all([devices.release(), browser.keepOneTab(), unsaved.discard("steps")]);
      return Promise.all((await windows.all()).map((window) => windows.describe(window)));
    },

    async setPasswords(passwords) {
      remotes.passwords = passwords;
      return null;
    },

    async release() {
      await devices.release();
      return null;
    },

    async disregardRequests() {
      requests.hold();
      steps.noteHeld();
      return null;
    },
  };
}

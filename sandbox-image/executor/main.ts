// The first process of a sandbox: starts the desktop, then serves the guard until the desktop ends.
import { rmSync } from "node:fs";
import { BUILT_IN_APPS } from "../../task/apps.js";
import { Boot, EXECUTOR, INSIDE } from "../protocol.js";
import { serve } from "../rpc.js";
import { Apps } from "./apps.js";
import { Browser } from "./browser.js";
import { Clipboard } from "./clipboard.js";
import { Originals } from "./csv/originals.js";
import { Images } from "./desktop/images.js";
import { StepRouter } from "./desktop/router.js";
import { DesktopSteps } from "./desktop/steps.js";
import { UnsavedChanges } from "./desktop/unsaved.js";
import { Dialogs } from "./dialogs.js";
import { Display } from "./display.js";
import { DrawingPause } from "./drawing-pause.js";
import { SHELL_ENVIRONMENT } from "./environment.js";
import { FileSelection } from "./file-selection.js";
import { keepMarkingOldWrites } from "./finished-writes.js";
import { createHandlers } from "./handlers.js";
import { IdleDetector } from "./idle-detector.js";
import { InputDevices } from "./input-devices.js";
import { Keyboard } from "./keyboard.js";
import { Keymap } from "./keymap.js";
import { Launches } from "./launches.js";
import { followLinks } from "./links.js";
import { Mouse } from "./mouse.js";
import { Remotes } from "./remote/remotes.js";
import { RemoteTyping } from "./remote/typing.js";
import { Requests } from "./requests.js";
import { Screen } from "./screen.js";
import { bridgeProxy, startWindowManager, startXServer } from "./session.js";
import { Shell } from "./shell.js";
import { Exchanges } from "./steps/exchanges.js";
import { PageSteps } from "./steps/steps.js";
import { Threads } from "./threads.js";
import { CalcBars } from "./toolbars.js";
import { Windows } from "./windows.js";
import { Workbooks } from "./workbooks.js";

/** Enough to convert a document or fetch a file. Longer work can run in the background. */
const COMMAND_MS = 120_000;

function fail(why: string): never {
  console.error(why);
  process.exit(1);
}

const boot = Boot.parse(JSON.parse(process.argv[2] ?? "null"));
const socket = `${INSIDE.run}/executor.sock`;
rmSync(socket, { force: true });

const requests = new Requests();
const exchanges = new Exchanges();
const browser = new Browser(requests, exchanges, boot);
process.on("SIGTERM", () => void browser.close().finally(() => process.exit(0)));

const [xServer] = await Promise.all([startXServer(boot.display, fail), bridgeProxy()]);
const display = await Display.connect();
// The window manager reloads at length after each change to the keymap, so the first comes before it starts.
const keymap = await Keymap.read(display);
const screen = await Screen.watch(display);
await startWindowManager(fail);

const launches = new Launches();
const windows = new Windows(display, launches);
const remotes = new Remotes(display, keymap, windows, launches);
const shell = new Shell({ cwd: INSIDE.work, env: SHELL_ENVIRONMENT, limitMs: COMMAND_MS });
const threads = new Threads(() => shell.session);
const calcBars = new CalcBars(display, screen.motion);
const idle = new IdleDetector(screen, windows, threads, requests, browser, remotes, calcBars);
const clipboard = await Clipboard.watch(display, remotes, idle);
const originals = new Originals();
const workbooks = new Workbooks();
const table = [...(boot.apps ?? []), ...BUILT_IN_APPS];
const apps: Apps = new Apps(
  table,
  launches,
  remotes,
  windows,
  browser,
  originals,
  workbooks,
  async (text, signal) => {
    idle.noteInput();
    await idle.wait("settled", signal);
    await devices.perform({ action: "key", text }, signal);
  },
);
const dialogs = new Dialogs(windows, idle, apps, new FileSelection(screen, idle));
const keyboard = new Keyboard(display, keymap, windows, dialogs, idle, browser.keys, remotes);
const remoteTyping = new RemoteTyping(remotes, keyboard, clipboard, idle);
const devices = new InputDevices(
  display,
  keyboard,
  new Mouse(display, windows, idle),
  dialogs,
  idle,
  remotes,
  remoteTyping,
);
followLinks(apps);

const unsaved = new UnsavedChanges(windows, apps, remotes);
const images = new Images(screen, idle, remotes);
const steps = new PageSteps(browser, exchanges);
const desktopSteps = new DesktopSteps({
  apps,
  clipboard,
  devices,
  images,
  originals,
  idle,
  remotes,
  unsaved,
  windows,
});

const server = serve(
  EXECUTOR,
  createHandlers({
    apps,
    browser,
    clipboard,
    display,
    devices,
    originals,
    idle,
    remotes,
    requests,
    router: new StepRouter(steps, desktopSteps, apps, windows, idle, remotes),
    screen,
    shell,
    steps,
    unsaved,
    windows,
    workbooks,
  }),
);
const drawing = new DrawingPause(browser, requests, idle, xServer.pid);
server.prependListener("request", (_, response) => response.on("close", drawing.keepDrawing()));
// The browser cannot close in good order while its drawing is paused.
process.prependListener("SIGTERM", () => drawing.keepDrawing());
server.listen(socket);
keepMarkingOldWrites();

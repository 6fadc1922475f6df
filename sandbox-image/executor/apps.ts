import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile, readlink, stat } from "node:fs/promises";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { type App, BROWSER, BUILT_IN_APPS, CALC, EDITOR, isRemote, type LocalApp } from "../../task/apps.js";
import { InputError } from "../../task/errors.js";
import { brief } from "../../task/text.js";
import { INSIDE } from "../protocol.js";
import { until } from "../waiting.js";
import { type Browser, isWebUrl } from "./browser.js";
import { filterFlag } from "./csv/filter.js";
import type { Originals } from "./csv/originals.js";
import { isCsv, readTable } from "./csv/table.js";
import { DESKTOP_ENVIRONMENT, SETTINGS } from "./environment.js";
import { failureOf, type Launch, type Launches } from "./launches.js";
import { hasPlaceholders } from "./placeholders.js";
import type { Remotes } from "./remote/remotes.js";
import { PROGRAMS, type Windows } from "./windows.js";
import { inWork } from "./work.js";
import type { Workbooks } from "./workbooks.js";

type Test = (window: number) => Promise<boolean>;

const OFFICE_REGISTRY = "file:///usr/lib/libreoffice/share/registry";
const OFFICE_FLAGS = [
  "--norestore",
  "--nologo",
  "-env:UserInstallation=file:///tmp/libreoffice",
  // Our settings lie between the packaged ones and the user's, and can lock what the user may not change.
  `-env:CONFIGURATION_LAYERS=xcsxcu:${OFFICE_REGISTRY} res:${OFFICE_REGISTRY} xcsxcu:file://${SETTINGS}/libreoffice ` +
    "user:!file:///tmp/libreoffice/user/registrymodifications.xcu",
];

const IMPORT_TITLE = /^Text Import - \[(.+)\]$/;
const CALC_TITLE = /^(.+?)(?: \(read-only\))? - LibreOffice Calc$/;
const RECALCULATE_ALL = "ctrl+shift+F9";

/** A large workbook on a saturated machine. */
const WINDOW_MS = 60_000;

/** An app, and a URL or an absolute path for it, which no program can take for an option. */
export interface Opening {
  app: App;
  document?: string;
}

export const isBuiltIn = (app: App) => BUILT_IN_APPS.some(({ name }) => name === app.name);

const showedNoWindow = ({ name }: App) =>
  new InputError(`The ${name} showed no window within ${WINDOW_MS / 1000} s. Take a screenshot to see why.`);

export class Apps {
  /** The file that each window was opened for. A title has only its name, which a file in another folder may share. */
  private readonly documents = new Map<number, string>();

  constructor(
    /** The task's own come first, and so open the files that a built-in app would too. */
    private readonly table: App[],
    private readonly launches: Launches,
    private readonly remotes: Remotes,
    private readonly windows: Windows,
    private readonly browser: Browser,
    private readonly originals: Originals,
    private readonly workbooks: Workbooks,
    /** Presses keys in the window in front, once the desktop has settled. */
    private readonly press: (keys: string, signal: AbortSignal) => Promise<void>,
  ) {}

  /** Throws `InputError` for what `open` does not take. */
  async parseTarget(target: string): Promise<Opening> {
    const { table } = this;
    const named = [target, target.toLowerCase()].flatMap((name) => table.filter((app) => app.name === name));
    if (named[0]) return { app: named[0] };
    if (isWebUrl(target)) return { app: BROWSER, document: new URL(target).href };

    const path = await inWork(target);
    if (!(await stat(path).catch(() => undefined))?.isFile()) {
      throw new InputError(
        `There is no file ${brief(target, 200)}. Give an http or https URL, a file in ~/work, or one of: ${table.map(({ name }) => name).join(", ")}.`,
      );
    }
    const isOfType = (type: string) => path.toLowerCase().endsWith(type);
    const app = table.find((each) => each.kind === "local" && each.opens.some(isOfType)) ?? EDITOR;
    return { app, document: app === BROWSER ? pathToFileURL(path).href : path };
  }

  /** Returns once the window has the keyboard. An app named alone comes to the front if it is open already. */
  async open(opening: Opening, signal: AbortSignal): Promise<void> {
    const { app, document } = opening;
    this.remotes.leave();
    if (isRemote(app)) await this.remotes.connect(app, signal);
    if (!isBuiltIn(app)) return this.openListed(opening, signal);
    const before = await this.windows.all();
    const ofApp = (window: number) => this.shows(window, { app });
    const isOpen = document === undefined && (await this.topmost(ofApp)) !== undefined;
    if (!isOpen) await this.launch(opening);

    const isWanted =
      isOpen || app === BROWSER ? ofApp : (window: number) => this.isLaunched(window, before, opening);
    await this.bringToFront(app, isWanted, signal);
    const window = await this.topmost(isWanted);
    if (window !== undefined && document && app !== BROWSER) this.documents.set(window, document);
    if (document && app === CALC) await this.calculate(document, signal);
  }

  /** As `open`, but a document that is open already only comes to the front. */
  async show(opening: Opening, signal: AbortSignal): Promise<void> {
    const isWanted = (window: number) => this.shows(window, opening);
    const isOpen = (await this.topmost(isWanted)) !== undefined;
    if (!isOpen || isRemote(opening.app)) return this.open(opening, signal);
    this.remotes.leave();
    await this.bringToFront(opening.app, isWanted, signal);
  }

  async isInFront(opening: Opening): Promise<boolean> {
    const window = await this.windows.active();
    return window !== undefined && !this.remotes.isLost && this.shows(window, opening);
  }

  /** The file that a window was opened for, unless the window has since gone on to another. */
  async documentIn(window: number): Promise<string | undefined> {
    const document = this.documents.get(window);
    if (document === undefined) return (await this.windows.launch(window))?.document;
    // The editor puts the folder before the name, and a star before that while there are changes.
    const title = (await this.windows.describe(window)).title.replace(/^\*/, "/");
    return `/${title}`.includes(`/${basename(document)} `) ? document : undefined;
  }

  /** Starts an app, and does not wait for its window. */
  async launch({ app, document }: Opening): Promise<Launch | undefined> {
    if (app.kind !== "local") return undefined;
    const command = [...app.command, ...(document ? [document] : [])];
    if (!isBuiltIn(app)) {
      const launch = this.launches.start(app.name, command, { document });
      launch.child.stdin.end();
      return launch;
    }
    const options = { cwd: INSIDE.work, env: DESKTOP_ENVIRONMENT, stdio: "ignore" } as const;
    if (app === BROWSER) await this.browser.openTab(document);
    else
      await once(
        spawn("confined", app === EDITOR ? command : await this.officeCommand(app, document), options),
        "spawn",
      );
    return undefined;
  }

  /** A file is not opened twice, since the second of two programs would save over the changes of the first. */
  private async openListed(opening: Opening, signal: AbortSignal): Promise<void> {
    const isWanted = (window: number) => this.shows(window, opening);
    const launch = (await this.topmost(isWanted)) === undefined ? await this.launch(opening) : undefined;
    const isOver = async () => (launch && failureOf(launch)) !== undefined || this.raise(isWanted);
    const isInTime = await until(WINDOW_MS, isOver, signal);
    const failure = launch && failureOf(launch);
    if (failure)
      throw new InputError(
        `${opening.app.name} ended with ${failure}. ${launch.errors.slice(-500).trim()}`.trim(),
      );
    if (!isInTime) throw showedNoWindow(opening.app);
  }

  /** Does for a file that was chosen under File > Open what `open` would have done. */
  async afterOpenDialog(signal: AbortSignal): Promise<void> {
    const window = await this.windows.active();
    if (window === undefined) return;
    const { title } = await this.windows.describe(window);
    const workbook = await this.openFile(window, CALC_TITLE.exec(title)?.[1]);
    if (workbook) return this.calculate(workbook, signal);
    const table = await this.openFile(window, IMPORT_TITLE.exec(title)?.[1]);
    if (table && isCsv(table)) await this.skipImportDialog(window, table, signal);
  }

  /** A title has no folder, but LibreOffice has the file open. */
  private async openFile(window: number, name: string | undefined): Promise<string | undefined> {
    if (name === undefined) return undefined;
    const handles = `/proc/${await this.windows.pid(window)}/fd`;
    const open = await Promise.all(
      (await readdir(handles)).map((fd) => readlink(`${handles}/${fd}`).catch(() => "")),
    );
    const [document, namesake] = new Set(open.filter((path) => basename(path) === name));
    return namesake ? undefined : document;
  }

  private async calculate(workbook: string, signal: AbortSignal): Promise<void> {
    await this.workbooks.requireCalculable(workbook);
    if (!(await hasPlaceholders(workbook))) return;
    // The window comes before its document, and drops keys until that is loaded.
    const isLoaded = async () => {
      const { title } = await this.windows.describe(await this.windows.active());
      return CALC_TITLE.exec(title)?.[1] === basename(workbook);
    };
    if (await until(WINDOW_MS, isLoaded, signal)) await this.press(RECALCULATE_ALL, signal);
  }

  /** The defaults of the import dialog spoil the codes in a CSV file. */
  private async skipImportDialog(dialog: number, document: string, signal: AbortSignal): Promise<void> {
    const { windows } = this;
    await windows.close(dialog);
    await until(WINDOW_MS, async () => !(await windows.all()).includes(dialog), signal);
    await this.open({ app: CALC, document }, signal);
  }

  private async shows(window: number, { app, document }: Opening): Promise<boolean> {
    if (document !== undefined) return (await this.documentIn(window)) === document;
    return (await this.windows.describe(window)).app === app.name;
  }

  private async bringToFront(app: App, isWanted: Test, signal: AbortSignal): Promise<void> {
    if (!(await until(WINDOW_MS, () => this.raise(isWanted), signal))) throw showedNoWindow(app);
  }

  private async officeCommand({ name, command }: LocalApp, document: string | undefined): Promise<string[]> {
    this.windows.launchedOffice = name;
    return [...command, ...OFFICE_FLAGS, ...(document ? await this.loading(document) : [`--${name}`])];
  }

  /** The arguments with which LibreOffice loads a file. */
  private async loading(path: string): Promise<string[]> {
    const url = pathToFileURL(path).href;
    this.workbooks.remember(path);
    if (!isCsv(path)) return [url];
    const bytes = await readFile(path);
    const table = readTable(bytes);
    this.originals.remember(path, bytes, table);
    return [filterFlag(table), url];
  }

  /** Whether the topmost wanted window has the keyboard. If not, asks that it get it. */
  private async raise(isWanted: Test): Promise<boolean> {
    const window = await this.topmost(isWanted);
    if (window === undefined) return false;
    const active = await this.windows.active();
    if (active === window) return true;
    // A window passes the keyboard on to its own dialog.
    const inDialog = active !== undefined && (await this.windows.isDialog(active));
    if (inDialog && (await this.windows.parent(active)) === window) return true;
    await this.windows.activate(window);
    return false;
  }

  private async topmost(isWanted: Test): Promise<number | undefined> {
    for (const window of await this.windows.all()) if (await isWanted(window)) return window;
    return undefined;
  }

  /** A new window of the program, which may be a dialog about the file, or LibreOffice's old one for the file. */
  private async isLaunched(window: number, before: number[], { app, document }: Opening): Promise<boolean> {
    const program = app === EDITOR ? PROGRAMS.editor : PROGRAMS.office;
    if ((await this.windows.program(window)) !== program) return false;
    if (!before.includes(window)) return true;
    const { title, app: shown } = await this.windows.describe(window);
    // LibreOffice puts a document into its empty Start Center, or over a blank document that is untouched.
    return document ? title.startsWith(`${basename(document)} `) : shown === app.name;
  }
}

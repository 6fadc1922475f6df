import { z } from "zod";
import { Action, Point, Size } from "../task/action.js";
import { App } from "../task/apps.js";
import { Form } from "../task/form.js";
import { Fence, StepReport } from "../task/page-step.js";
import { Window } from "../task/screen.js";
import { Stamped, Stamps } from "./frames.js";

/** Where things are, as seen from inside the sandbox. */
export const INSIDE = {
  home: "/home/agent",
  work: "/home/agent/work",
  /** The browser's own files. No other app can open them: see settings/bin/confined. */
  browser: "/run/browser",
  /** The browser's user data; a task's `profile` is mounted here. */
  browserProfile: "/run/browser/profile",
  /** Read-only: `executor.mjs`, `playwright/`, and sandbox-image/settings as `settings/`. */
  app: "/opt/deskhand",
  /** Writable: the executor makes `executor.sock` once the desktop is ready, and Xvnc `vnc.sock`. */
  run: "/run/desk",
  /** Read-only: the guard's `proxy.sock`. */
  egress: "/run/egress",
} as const;

/** The guard's socket in `INSIDE.egress` that leads to a remote app. */
export const socketOfRemote = ({ name }: App) => `${name}.app`;

/** What every process inside gets. The time zone is the host's, so that "today" on a form is the user's today. */
export const baseEnvironment = () => ({
  HOME: INSIDE.home,
  USER: "agent",
  PATH: "/usr/local/bin:/usr/bin:/bin",
  LANG: "C.UTF-8",
  TZ: new Intl.DateTimeFormat().resolvedOptions().timeZone,
});

/** The executor's one argument, as JSON. */
export const Boot = z.object({
  display: z.object({ width: z.int(), height: z.int() }),
  /** The base64 SHA-256 of the public key with which the guard terminates TLS for this sandbox. */
  trustedKey: z.string().optional(),
  /** Pages report their forms for `lastForm`. Only a task that holds requests needs that. */
  reportsForms: z.boolean().optional(),
  /** Those that the task has beside the built-in ones. */
  apps: z.array(App).optional(),
});
export type Boot = z.infer<typeof Boot>;

export const Performed = z.object({
  /** A failure that the model can mend, such as an unknown key or a missing file. */
  failed: z.boolean(),
  text: z.string().max(100_000),
  /** For `cursor_position`. */
  pointer: Point.optional(),
  /** For `step`. */
  report: StepReport.optional(),
});
export type Performed = z.infer<typeof Performed>;

const FieldKind = z.enum(["password", "text", "none"]);
export type FieldKind = z.infer<typeof FieldKind>;

/** Where keys would go now. `origin` and `field` are the browser's own report, and absent in other apps. */
export const Focus = z.object({
  window: Window,
  pointer: Point,
  origin: z.string().max(1000).optional(),
  field: FieldKind.optional(),
});
export type Focus = z.infer<typeof Focus>;

export const ShownValue = z.object({
  text: z.string(),
  /** Its column's heading, or its key in JSON. */
  name: z.string().optional(),
  /** It says nothing about the records within its own, as a filter says nothing about a row. */
  local: z.boolean().optional(),
});
export type ShownValue = z.infer<typeof ShownValue>;

/** A whole answer, or an item of a list in it. Records come in an array, each after the one that it is in. */
export const ShownRecord = z.object({
  /** The index of the record that it is in. The whole answer has none. */
  parent: z.int().optional(),
  /** The items of one list share this, which is the index of the first of them. */
  list: z.int(),
  values: z.array(ShownValue),
});
export type ShownRecord = z.infer<typeof ShownRecord>;

/** What a person would see of an HTML page. */
export const ShownPage = z.object({
  records: z.array(ShownRecord),
  /** What its search boxes hold. No record has these values. */
  searches: z.array(z.string()),
  asksForPassword: z.boolean(),
});
export type ShownPage = z.infer<typeof ShownPage>;

/** Far above a record or a list page, and within what one message to the guard can carry. */
export const MAX_FETCHED_MB = 8;

export const Fetched = z.object({
  status: z.int(),
  url: z.string(),
  /** Empty where there is a `page`, or where it is `tooLarge`. */
  body: z.string(),
  /** Only for HTML with a status of 2xx. */
  page: ShownPage.optional(),
  tooLarge: z.boolean().optional(),
});
export type Fetched = z.infer<typeof Fetched>;

export const Snapshot = Size.extend({ png: z.custom<Uint8Array>((value) => ArrayBuffer.isView(value)) });
export type Snapshot = z.infer<typeof Snapshot>;

export const DownloadReport = z.object({
  areRunning: z.boolean(),
  /** The names of the files that broke off or stalled. */
  lost: z.array(z.string()),
});
export type DownloadReport = z.infer<typeof DownloadReport>;

/** A file in ~/work, and a sentence on what it has lost. */
export const WorkbookLoss = z.object({ path: z.string(), loss: z.string() });
export type WorkbookLoss = z.infer<typeof WorkbookLoss>;

/** What the executor offers its guard. All coordinates are native pixels. */
export const EXECUTOR = {
  /**
   * Waits until the desktop has taken in the previous action, then does this one. `screenshot` and `zoom`
   * are not performed: see `look`. Hanging up stops it and releases every key and button that it holds.
   */
  perform: { input: Action, output: Performed },
  /**
   * `settled` waits until the screen has stopped changing, up to a cap. `glance` waits only as long as
   * `perform` does, and does not restart the quiet window of a `settled` look that follows it. The bands
   * that are `held` are left out.
   */
  look: {
    input: z.object({ wait: z.enum(["glance", "settled"]), held: Stamps.optional() }),
    output: Stamped,
  },
  /** The screen for the timeline, once the last step's page has been drawn. */
  snapshot: { input: z.null(), output: Snapshot },
  /** Waits as `perform` does. Asks the browser only where `field` is set. A kind to `conceal` then keeps drawing dots. */
  focus: { input: z.object({ field: z.boolean(), conceal: z.array(FieldKind).optional() }), output: Focus },
  /** A GET with the browser's cookies, through the proxy, that leaves the screen alone. Follows redirects. */
  fetch: { input: z.object({ url: z.string() }), output: Fetched },
  /** Waits a few seconds for the browser's downloads to end. Each lost file is reported once. */
  downloads: { input: z.null(), output: DownloadReport },
  /** Has Calc calculate a copy of these workbooks in ~/work. Gives the reason for each that it must not work on. */
  tryWorkbooks: { input: z.array(z.string()), output: z.array(z.string()) },
  /** Puts back what Calc has dropped from the workbooks that it has saved. Lists those that are still not whole. */
  restoreWorkbooks: { input: z.null(), output: z.array(WorkbookLoss) },
  /** Notes the writes from now on for an `answer` step, and sets or lifts the fence. `key` identifies the row. */
  watch: { input: z.object({ key: z.array(z.string()), fence: Fence.nullable() }), output: z.null() },
  /** The form as it was at the latest click, key or change before the open request to this URL. No page is asked. */
  lastForm: { input: z.string(), output: Form.nullable() },
  /** Removes files from ~/work, ends the shell, and closes all tabs but one. Lists the windows. */
  tidy: { input: z.array(z.string()), output: z.array(Window) },
  /** The passwords with which viewers connect, by the names of their apps. */
  setPasswords: { input: z.record(z.string(), z.string()), output: z.null() },
  /** Lets go of every key and button, one that `left_mouse_down` holds too. */
  release: { input: z.null(), output: z.null() },
  /** Stops counting the requests now unanswered as work in progress, since the guard holds one for a person. */
  disregardRequests: { input: z.null(), output: z.null() },
};

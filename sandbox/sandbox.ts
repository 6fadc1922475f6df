import type { X509Certificate } from "node:crypto";
import type { Duplex } from "node:stream";
import type {
  DownloadReport,
  Fetched,
  Focus,
  Performed,
  Snapshot,
  WorkbookLoss,
} from "../sandbox-image/protocol.js";
import type { Proxies } from "../settings/proxies.js";
import type { Action, Size } from "../task/action.js";
import type { App } from "../task/apps.js";
import type { Form } from "../task/form.js";
import type { Allowance, Grant, Passed } from "../task/grant.js";
import type { Fence } from "../task/page-step.js";
import type { Frame, Window } from "../task/screen.js";
import type { Secret } from "../task/secret.js";
import type { Takeover } from "../task/takeover.js";

/** The desktop is gone permanently: it died, exceeded its quota, lost its lease or was closed. */
export class SandboxLost extends Error {
  override name = "SandboxLost";
}

/** The host has no capacity for another sandbox, or another task has the profile. The caller should retry later. */
export class HostBusy extends Error {
  override name = "HostBusy";
}

/** What a sandbox may do. It is fixed when the sandbox opens. */
export interface Setup {
  /** The id of the workflow that uses the sandbox. */
  owner: string;
  display: Size;
  allow: string[];
  /** The task's `approve.requests`. */
  hold: "writes" | string[];
  /** The task's `approve.except`. */
  except?: string[] | undefined;
  /** Names only: the host looks their values up whenever it starts a guard. */
  secrets: string[];
  /** The apps that the task has in addition to the built-in ones. */
  apps?: App[] | undefined;
  /** A `disposable` profile is a copy that is thrown away, and takes no lock. */
  profile?: { name: string; disposable: boolean };
}

/** A file to put into ~/work. */
export interface WorkFile {
  path: string;
  read(): Promise<Uint8Array> | AsyncIterable<Uint8Array>;
}

/** A file that was found in ~/work. */
export interface ListedFile {
  path: string;
  stamp: string;
  bytes: number;
  read(): AsyncIterable<Uint8Array>;
}

/** A request that the guard holds until a person decides. */
export interface HeldRequest {
  id: string;
  method: string;
  /** Secrets are masked in the URL and in the fields. */
  url: string;
  fields: { name: string; value: string }[];
  /** The fields that the form shows, under their labels. */
  labelled?: { name: string; value: string }[] | undefined;
  /** The control that was last used in the page, and so probably sent the request. */
  control?: Omit<NonNullable<Form["control"]>, "name"> | undefined;
  /** Why the table's approval does not cover the request. */
  why?: string | undefined;
  /** The kind of request that a person can allow permanently along with this one. A save has none. */
  allowance?: Allowance | undefined;
}

/** What became of a held request after its decision. */
export type Release =
  | { fate: "answered"; status: number }
  | { fate: "denied" }
  /** The request was forwarded as one that needs no approval. */
  | { fate: "allowed" }
  /** Nothing was sent: the page had given up, or the server was down. The approval passes to one identical resend. */
  | { fate: "abandoned" }
  /** Nothing was sent, since a person who had the desktop sent a request of their own. */
  | { fate: "withdrawn" }
  /** The request was being sent when the guard or the connection died. */
  | { fate: "unknown" };

/** A host that the sandbox tried to reach and was refused. */
export interface Refusal {
  /** `host:port`. */
  host: string;
  /** When it was last refused. */
  at: number;
  /** The values of `--allow` that would let it through. Empty if no value can. */
  allow: string[];
  /** One sentence that names the host and the cause. */
  why: string;
}

/** What the proxy has to report. */
export interface Traffic {
  /** The task's undecided requests, oldest first. A person's own are never among them. */
  held: HeldRequest[];
  /** The latest refusal of each host, oldest first, without the browser's own background requests. */
  refused: Refusal[];
}

export type Outcome =
  /** `frame` is there for `screenshot`, `zoom` and an `open` that worked; it is always the whole display. */
  | ({ kind: "done"; frame?: Frame } & Performed)
  /** The call began and never finished. It may be partly done, and is never run again. */
  | { kind: "in_doubt" }
  /** The call did not begin, since the epoch was raised. The same key can run under the new epoch. */
  | { kind: "halted" }
  /** The call did not begin, since a request is held. The same key can run once that is decided. */
  | { kind: "blocked" };

/**
 * One desktop, reached through its guard. A dead guard is restarted transparently. Methods that need the desktop throw
 * `SandboxLost` when it is gone, but the journal, the files and `traffic` remain available. Once the sandbox is closed,
 * every method throws `SandboxLost`.
 */
export interface Sandbox {
  /**
   * Runs an action at most once per `key`: asking again joins the running call or returns its recorded
   * outcome, whatever the epoch. Aborting `signal` only stops waiting for it. `{{secret:name}}` in `type`
   * is filled in by the guard, and secrets are masked in what comes back. A `frameless` call returns without
   * waiting for the screen. Any input that is not `byRoutine` keeps a routine's save from passing. Any that is
   * not `byPerson` ends a takeover.
   */
  run(
    call: {
      key: string;
      epoch: number;
      action: Action;
      frameless?: boolean;
      byRoutine?: boolean;
      byPerson?: boolean;
    },
    signal?: AbortSignal,
  ): Promise<Outcome>;
  /** Whether `run` has ever begun the call with this key. */
  hasBegun(key: string): Promise<boolean>;
  look(wait: "glance" | "settled", signal?: AbortSignal): Promise<Frame>;
  /** The screen as a PNG, once what the last step left has been drawn. */
  snapshot(): Promise<Snapshot>;
  /** Waits a few seconds for the browser's downloads to end. Each lost file is reported once. */
  downloads(signal?: AbortSignal): Promise<DownloadReport>;
  /** Has Calc recalculate a copy of each workbook. Returns a reason for each one that Calc must not edit. */
  tryWorkbooks(paths: string[]): Promise<string[]>;
  /** Restores what Calc dropped from the workbooks that it saved. Returns those that still lack something. */
  restoreWorkbooks(): Promise<WorkbookLoss[]>;
  focus(): Promise<Pick<Focus, "window" | "pointer">>;
  /** A new connection to the desktop's VNC server. It takes input, so no viewer may have it unfiltered. */
  screen(): Promise<Duplex>;
  /** Refuses calls of lower epochs from now on, cuts a `wait` or `hold_key` short, and releases all keys. */
  halt(epoch: number): Promise<void>;
  /**
   * New calls may begin for `actMs` from now; after that `run` throws a plain error until the next renewal.
   * The guard closes the sandbox when `liveMs` has passed. A renewal never shortens either. With `since`, a time
   * by this machine's clock, `actMs` counts from then, however late the renewal arrives.
   */
  renew(lease: { actMs: number; liveMs: number; since?: number }): Promise<void>;
  traffic(): Promise<Traffic>;
  /**
   * Approves or denies a held request, and waits up to a minute for the server. Deciding again returns the first
   * result.
   */
  decide(request: string, approved: boolean): Promise<Release>;
  /** Approves a held request, and from now on all that have the id `kind`. It does not wait for the server. */
  allowAlways(request: string, kind: string): Promise<Release>;
  /**
   * From now until the task next acts, the browser's requests belong to the person. This survives a restart of the
   * guard.
   */
  takeOver(takeover: Takeover): Promise<void>;
  /**
   * Marks the person as present until the signal aborts. Their requests are held only meanwhile, and are dropped if the
   * caller dies.
   */
  attend(left: AbortSignal): Promise<void>;
  /** The held requests of the person who has taken over. Approving one withdraws all of the task's held requests. */
  ownRequests(): Promise<HeldRequest[]>;
  /** Replaces the ids of the requests that are always allowed. */
  setAlways(kinds: string[]): Promise<void>;
  /** What has passed under the grants of a row's task. */
  passed(row: string): Promise<Passed>;
  /** Replaces the current grant, or withdraws it for null. A grant survives a restart of the guard. */
  grant(grant: Grant | null): Promise<void>;
  /** Has the executor note the browser's writes from now on, and sets or lifts its fence. `key` identifies the row. */
  watch(key: string[], fence: Fence | null): Promise<void>;
  /** Has the guard record whether a write leaves the sandbox before the next mark. With `reads`, any request counts. */
  mark(name: string, reads: boolean): Promise<void>;
  /** Whether a request has left since this mark. Like the journal, the answer survives the desktop's death. */
  hasSent(mark: string): Promise<boolean>;
  /** Adds files to ~/work. */
  place(files: WorkFile[]): Promise<void>;
  /**
   * Prepares the desktop for another row: removes these files from ~/work, and closes all tabs but one. Returns the
   * windows.
   */
  tidy(files: string[]): Promise<Window[]>;
  /** A GET with the browser's cookies. All that comes back is masked. */
  fetch(url: string, signal?: AbortSignal): Promise<Fetched>;
  /** The regular files in ~/work, without apps' lock files and unfinished downloads. `stamp` changes with a file. */
  work(): Promise<{ files: ListedFile[]; skipped: string[] }>;
  /** Runs a shell command in a fresh sandbox without network or desktop, in ~/work mounted read-only. */
  check(
    command: string,
    env: Record<string, string>,
    signal?: AbortSignal,
  ): Promise<{ code: number; output: string }>;
}

/** The sandboxes of one host. Their state is on disk, so that they outlive the worker. */
export interface Host {
  /**
   * Boots a desktop with `files` in ~/work, or returns the one of that name that is already there.
   * Throws `HostBusy`, or `InputError` for an unknown secret. The first lease is two minutes.
   */
  open(name: string, setup: Setup, files: WorkFile[]): Promise<Sandbox>;
  /** A handle that does no I/O until it is used. */
  get(name: string): Sandbox;
  /** Ends every process of a sandbox and removes its folder. Does nothing where there is none. */
  close(name: string): Promise<void>;
  list(): Promise<{ name: string; owner: string }[]>;
  /** Whether one more sandbox fits, after `promised` others. */
  hasRoom(promised?: number): Promise<boolean>;
}

export interface HostOptions {
  /** The state folder; profiles are kept under it too. */
  home: string;
  /** The most sandboxes at a time. */
  capacity: number;
  /** Looks secrets up by name, and throws `InputError` for an unknown one. */
  secrets(names: string[]): Promise<Secret[]>;
  /** Loopback ports that no sandbox may reach, whatever its task allows: those of the stack itself. */
  ownPorts(): number[];
  /** The company's proxies, through which guards connect. */
  proxies?: Proxies;
  /** The certificate authorities that a desktop's browser trusts besides the public ones. */
  authorities?: X509Certificate[];
  /** What isolates new desktops. The default is bubblewrap. */
  kind?: "bubblewrap" | "docker" | "podman";
  /** How much a desktop may take before its guard ends it. The default is 4 GiB of each. */
  quota?: { memoryBytes?: number; diskBytes?: number };
  /** How long a sandbox lasts before its first renewal. The default is two minutes. */
  firstLeaseMs?: number;
  /** How long a sandbox may begin calls before its first renewal. The default is `firstLeaseMs`. */
  firstActMs?: number;
  /** Tells apart the deployments that share a state folder: `list` leaves out the sandboxes of any other. */
  fleet?: string;
}

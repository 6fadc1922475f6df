import { cancellationSignal } from "@temporalio/activity";
import { HostBusy, SandboxLost } from "../sandbox/sandbox.js";
import { findApps } from "../settings/apps.js";
import { isRemote } from "../task/apps.js";
import { InputError, messageOf } from "../task/errors.js";
import { type EventOf, type Question, textPart } from "../task/log.js";
import { showsDocument } from "../task/screen.js";
import { displaySize, milliseconds } from "../task/spec.js";
import { allowedHosts, isUrl } from "../task/template.js";
import { checkpoint, filesToRestore } from "./checkpoint.js";
import { type Dependencies, lease, type SandboxContext, sandboxActivity, sessionOf } from "./context.js";
import { updateAlwaysAllowed } from "./held.js";
import { encode, show, storeShownScreen } from "./screenshots.js";
import { tryWorkbooks } from "./workbooks.js";

/** A sandbox of this `name` may be there already. `key` and `epoch` are those of the call that opens the task's `open`. */
export interface SandboxParams {
  name: string;
  owner: string;
  disposable: boolean;
  key: string;
  epoch: number;
  /** The task's `open` is left for later. */
  bare?: boolean;
}

const TOOK_OVER = "A person took over the desktop and has handed it back. This is the screen now.";
const WAS_PAUSED = "The task was paused and has been resumed. This is the screen now.";

/** Ignores a lost sandbox, for work that is optional once the desktop is gone. */
function unlessLost(error: unknown): undefined {
  if (error instanceof SandboxLost) return undefined;
  throw error;
}

/**
 * Opens the task's `open`, and returns what went wrong. Opening saves nothing, so an interrupted try is repeated once.
 */
export async function showTarget(
  { sandbox, spec: { open: target } }: SandboxContext,
  { key, epoch }: Pick<SandboxParams, "key" | "epoch">,
): Promise<string | undefined> {
  // The document may be in front already, and to open it again would take a second.
  if (!target || (!isUrl(target) && showsDocument((await sandbox.focus()).window, target))) return undefined;
  const open = (key: string) =>
    sandbox.run({ key, epoch, action: { action: "open", target }, frameless: true }, cancellationSignal());
  const first = await open(key);
  const outcome = first.kind === "in_doubt" ? await open(`${key}:again`) : first;
  if (outcome.kind === "done" && outcome.failed) return `${target} did not open: ${outcome.text}`;
  // This waits until the page has loaded and set the cookies that the checks need. It does not wait for the screen to
  // settle.
  await sandbox.focus();
  return undefined;
}

export function createDesktopActivities(dependencies: Dependencies) {
  const { host, hostLostMs } = dependencies;

  return {
    /** Returns what the model should know where the task's `open` failed. */
    openSandbox: sandboxActivity(
      dependencies,
      async ({ log, spec, apps }, { name, owner, disposable, key, epoch, bare }: SandboxParams) => {
        const remote = apps.find(isRemote);
        if (remote && spec.tools.includes("bash"))
          throw new InputError(
            `A task cannot have both bash and the remote desktop ${remote.name}, since a shell could read its password. Remove one.`,
          );
        const setup = {
          owner,
          display: displaySize(spec.display),
          allow: allowedHosts(spec),
          hold: spec.approve.requests,
          except: spec.approve.except,
          secrets: spec.secrets,
          apps: findApps(dependencies.apps, spec.apps),
          profile: spec.profile ? { name: spec.profile, disposable } : undefined,
        };
        const sandbox = await host.open(name, setup, await filesToRestore(log)).catch((error: unknown) => {
          if (error instanceof HostBusy || error instanceof InputError) throw error;
          throw new SandboxLost(`The desktop did not start: ${messageOf(error)}`, { cause: error });
        });
        const context = { log, spec, sandbox, apps };
        await updateAlwaysAllowed(context);
        if (bare || !spec.open) return tryWorkbooks(context).then(() => undefined);
        await sandbox.renew(lease(hostLostMs));
        const [problem] = await Promise.all([showTarget(context, { key, epoch }), tryWorkbooks(context)]);
        return problem;
      },
    ),

    /** Logs a request with the screen that it is about, and keeps the sandbox for as long as it may wait. */
    raise: sandboxActivity(
      dependencies,
      async (
        { log, spec, sandbox },
        { mark, ...asked }: Omit<EventOf<"request">, "kind" | "sight"> & Pick<Question, "mark">,
      ) => {
        const frame = await sandbox
          .renew(lease(hostLostMs, milliseconds(spec.limits.wait)))
          .then(() => sandbox.look("settled"))
          .catch(unlessLost);
        const sight = frame && (await storeShownScreen(log, frame, mark));
        log.add({ kind: "request", ...asked, sight });
        return sight?.image.hash;
      },
    ),

    /** Shows the model the screen after a pause. */
    showScreen: sandboxActivity(
      dependencies,
      async ({ log, sandbox }, { tookOver }: { tookOver: boolean }) => {
        const frame = await sandbox.look("settled");
        const screen = show(log, await encode(frame, sessionOf(log).start.terms), frame);
        log.add({ kind: "notice", parts: [textPart(tookOver ? TOOK_OVER : WAS_PAUSED), ...screen] });
      },
    ),

    saveWork: sandboxActivity(dependencies, async (context, _: null) => {
      await checkpoint(context).catch(unlessLost);
    }),

    /** Stops the calls that are under way, and keeps the sandbox for as long as the pause may last. */
    async halt(name: string, { epoch, waitMs }: { epoch: number; waitMs: number }): Promise<void> {
      const sandbox = host.get(name);
      await Promise.all([sandbox.halt(epoch), sandbox.renew(lease(hostLostMs, waitMs))]).catch(unlessLost);
    },

    closeSandbox: (name: string) => host.close(name),
  };
}

import { z } from "zod";
import { Size } from "../task/action.js";
import { App, isRemote, passwordsOf } from "../task/apps.js";
import { readJson } from "./disk.js";
import type { Folder } from "./folder.js";
import { SandboxLost } from "./sandbox.js";

/**
 * Describes a sandbox, which exists for as long as this file does. Workers of every version must be able to read it.
 */
const Manifest = z.object({
  /** The version of the guard's protocol when the sandbox was opened. */
  version: z.int(),
  name: z.string(),
  kind: z.enum(["bubblewrap", "docker", "podman"]),
  fleet: z.string().optional(),
  /** The machine's `bootId` when the sandbox was opened. */
  boot: z.string().optional(),
  setup: z.object({
    owner: z.string(),
    display: Size,
    allow: z.array(z.string()),
    hold: z.union([z.literal("writes"), z.array(z.string())]),
    except: z.array(z.string()).optional(),
    secrets: z.array(z.string()),
    apps: z.array(App).optional(),
    profile: z.object({ name: z.string(), disposable: z.boolean() }).optional(),
  }),
  /** False until `open` has finished. Nobody has used such a sandbox, so it can be thrown away. */
  ready: z.boolean(),
});
export type Manifest = z.infer<typeof Manifest>;

export const readManifest = (folder: Folder) => readJson(folder.manifest, Manifest);

export function requireManifest(folder: Folder): Manifest {
  const manifest = readManifest(folder);
  if (!manifest?.ready) throw new SandboxLost("The sandbox was closed, or its lease ran out.");
  return manifest;
}

/** The secrets that a sandbox's guard gets: those that the task may type, and those with which its apps connect. */
export function secretsOf({ setup }: Manifest): string[] {
  return [...new Set([...setup.secrets, ...passwordsOf(setup.apps)])];
}

/**
 * The remote apps that a sandbox has exclusive use of. Two desktops in one remote session would type into each other's
 * forms.
 */
export function lockedApps({ setup }: Manifest): string[] {
  return (setup.apps ?? []).filter(isRemote).map(({ name }) => name);
}

/** The profile that a sandbox has exclusive use of, if any. */
export function lockedProfile({ setup: { profile } }: Manifest): string | undefined {
  return profile?.disposable ? undefined : profile?.name;
}

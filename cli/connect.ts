import type { Deskhand } from "../client/client.js";
import { findServices, localServices } from "../settings/services.js";
import type { Services, Settings } from "../settings/settings.js";
import { describeFullDisk, isDiskFull } from "./stack/disk-space.js";
import { PARTS } from "./stack/parts.js";
import { startParts } from "./stack/stack.js";
import { say } from "./terminal.js";

/** The user's own services, or else the local stack's, after starting what is missing of it. */
export async function reachServices(
  settings: Settings,
  configures: boolean,
  parts = PARTS,
): Promise<Services> {
  const own = settings.temporal && findServices(settings);
  if (own) return own;
  const stack = await startParts(settings, parts, configures);
  if (isDiskFull(settings.home)) say(describeFullDisk(settings.home), "red");
  return localServices(settings, stack);
}

/**
 * Calls `use` with a connected client, and closes it afterwards. The client's code loads while `services` are still
 * starting.
 */
export async function withDeskhand<T>(
  settings: Settings,
  use: (deskhand: Deskhand) => Promise<T>,
  services: Services | Promise<Services> = reachServices(settings, false),
): Promise<T> {
  const [reached, { connect }] = await Promise.all([services, import("../client/index.js")]);
  const deskhand = await connect({ services: reached, catalog: settings.catalog });
  try {
    return await use(deskhand);
  } finally {
    await deskhand.close();
  }
}

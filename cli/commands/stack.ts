import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../settings/settings.js";
import { InputError } from "../../task/errors.js";
import { installDesktop } from "../install/packages.js";
import { describeMissing, requireSystemd, startAtBoot } from "../stack/at-boot.js";
import { closeDesktops, demoFolder, removeDemo } from "../stack/desktops.js";
import { PARTS } from "../stack/parts.js";
import { startParts, stopParts } from "../stack/stack.js";
import { type Output, print, say, table } from "../terminal.js";

export async function up(settings: Settings, options: Output & { atBoot?: boolean }): Promise<void> {
  if (settings.temporal) {
    throw new InputError(
      "TEMPORAL_ADDRESS is set, so there is no local stack. Unset it, or run: deskhand worker",
    );
  }
  if (options.atBoot) requireSystemd(settings);
  await installDesktop(settings);
  const stack = await startParts(settings, PARTS, true);
  const atBoot = options.atBoot ? await startAtBoot(settings) : undefined;
  const addresses = PARTS.flatMap((part) => Object.entries(part.addresses(stack, settings)));
  const pids = Object.fromEntries(PARTS.map(({ name }) => [name, stack.parts[name]?.pid]));
  const queue = settings.queue ?? stack.queue;
  const text = `The local stack is up.\n${table([...addresses, ["queue", queue], ["logs", join(settings.home, "logs")]])}`;
  const unit = atBoot ? `\nIt starts with the machine, through ${atBoot.unit}.` : "";
  print(options, { ...Object.fromEntries(addresses), queue, pids, atBoot }, text + unit);
  if (atBoot?.missing.length) say(describeMissing(atBoot), "yellow");
}

export async function down({ home }: Settings, options: Output): Promise<void> {
  await stopParts(home, PARTS, async () => {
    await closeDesktops(home);
    const demos = existsSync(demoFolder(home)) ? readdirSync(demoFolder(home)) : [];
    await Promise.all(demos.map((demo) => removeDemo(join(demoFolder(home), demo))));
  });
  print(options, { down: true }, "The local stack is down. Unfinished tasks go on when it is up again.");
}

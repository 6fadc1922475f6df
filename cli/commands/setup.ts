import type { Settings } from "../../settings/settings.js";
import { installDesktop } from "../install/packages.js";
import { program } from "../install/programs.js";
import { type Output, print, table } from "../terminal.js";

export async function setup(settings: Settings, options: Output): Promise<void> {
  await installDesktop(settings, { upgrade: true });
  const programs = settings.temporal
    ? {}
    : { temporal: await program("temporal", settings), garage: await program("garage", settings) };
  print(options, programs, `Everything is installed.\n${table(Object.entries(programs))}`.trim());
}

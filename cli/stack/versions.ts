import { z } from "zod";
import { readJson } from "../../sandbox/disk.js";
import { writeDurably } from "../../settings/durable.js";
import type { Settings } from "../../settings/settings.js";
import { stackPath } from "../../settings/stack.js";
import { copiesOf, execute, installed, type ProgramName, program } from "../install/programs.js";

/** The part of `--version` that changes with the format of the program's data. */
const VERSION: Record<ProgramName, RegExp> = {
  temporal: /Server \d+\.\d+/,
  garage: /(?<=garage )(v\d+|\S+)/,
};

const Recorded = z.object({ version: z.string(), file: z.string() });

const recordOf = (name: ProgramName, { home }: Settings) => stackPath(home, `${name}.version.json`);

/** The copy of a program that the stack last started, if it has started one. */
export function lastProgram(name: ProgramName, settings: Settings): z.infer<typeof Recorded> | undefined {
  return readJson(recordOf(name, settings), Recorded);
}

/** The copy of a program that is running now, for its commands. */
export async function startedProgram(name: ProgramName, settings: Settings): Promise<string> {
  return lastProgram(name, settings)?.file ?? programForData(name, settings);
}

/** A copy of a program in the version that made the stack's data. Temporal's development server never migrates it. */
export async function programForData(name: ProgramName, settings: Settings): Promise<string> {
  const last = lastProgram(name, settings);
  const record = (file: string, version: string) => {
    if (file !== last?.file) writeDurably(recordOf(name, settings), JSON.stringify({ version, file }));
    return file;
  };
  const versionOf = (file: string) =>
    execute(file, ["--version"]).then(
      (text) => VERSION[name].exec(text)?.[0],
      () => undefined,
    );

  const first = last?.file ?? (await program(name, settings));
  for (const file of new Set([first, ...copiesOf(name, settings)])) {
    const version = await versionOf(file);
    if (version && (!last || version === last.version)) return record(file, version);
  }
  const own = await installed(name, settings);
  const version = await versionOf(own);
  if (version && (!last || version === last.version)) return record(own, version);
  if (!last) throw new Error(`${own} does not run. Remove its folder, and run: deskhand setup`);
  throw new Error(
    `The data in ${stackPath(settings.home)} was made by ${name} with ${last.version}, which ${last.file} no longer is. Put that version on your PATH, or use another DESKHAND_HOME.`,
  );
}

// Finds the files that a listed app needs from the host under bubblewrap, beyond the programs that every desktop has.
import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { inheritedEnvironment } from "../settings/inherited.js";
import { type App, isRemote, type LocalApp, programOf } from "../task/apps.js";
import { InputError } from "../task/errors.js";
import { isAmongPrograms, type Mount } from "./mounts.js";

/**
 * Resolves an app's program to the path that the desktop will run. Throws `InputError` if the host has no such program.
 */
export function locateApp(app: App): App {
  const program = programOf(app);
  const folders = [...(inheritedEnvironment().PATH ?? "").split(":"), "/usr/bin", "/usr/games"];
  const places = isAbsolute(program) ? [program] : folders.map((folder) => join(folder, program));
  const found = places.find((path) => isAbsolute(path) && isExecutable(path));
  if (!found)
    throw new InputError(
      `The app "${app.name}" cannot start, since the worker has no program ${program}. Install it, or mend its entry in DESKHAND_APPS.`,
    );
  if (isRemote(app)) return app;
  // A system program keeps the name of its symlink. Any other is run by its real path, since it looks for its files
  // beside itself.
  const real = realpathSync(found);
  return { ...app, command: [[found, real].every(isAmongPrograms) ? found : real, ...app.command.slice(1)] };
}

/** The files that the commands of located apps name, with their folders in /opt and their settings in /etc. */
export function appMounts(apps: App[]): Mount[] {
  const paths = apps.flatMap((app) => (isRemote(app) ? [] : pathsOf(app)));
  return [...new Set(paths)].map((path) => ({ from: path, to: path }));
}

function pathsOf({ command }: LocalApp): string[] {
  const files = command.filter((word) => isAbsolute(word) && !isAmongPrograms(word) && isFile(word));
  const settings = join("/etc", basename(command[0] ?? ""));
  return [
    ...files.map((file) => /^\/opt\/[^/]+/.exec(file)?.[0] ?? file),
    ...(existsSync(settings) && !isFile(settings) ? [settings] : []),
  ];
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return isFile(path);
  } catch {
    return false;
  }
}

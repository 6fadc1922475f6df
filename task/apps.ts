// The apps of a desktop: the four that every one has, and those that a worker's admin lists.
import { z } from "zod";

/** `opens` has extensions in lower case, with their dots. A file's path is added to the `command`. */
const LocalApp = z.object({
  kind: z.literal("local"),
  name: z.string(),
  command: z.array(z.string()),
  opens: z.array(z.string()),
  /** The Debian packages that the app needs. */
  packages: z.array(z.string()),
});
export type LocalApp = z.infer<typeof LocalApp>;

/** `password` is the name of a secret. */
const Remote = z.object({
  name: z.string(),
  host: z.string(),
  port: z.int(),
  password: z.string().optional(),
});

const RemoteApp = z.discriminatedUnion("kind", [
  Remote.extend({
    kind: z.literal("rdp"),
    user: z.string(),
    domain: z.string().optional(),
    /** The SHA-256 of the server's certificate, as pairs of hex digits with colons between them. */
    fingerprint: z.string(),
  }),
  Remote.extend({ kind: z.literal("vnc") }),
]);
export type RemoteApp = z.infer<typeof RemoteApp>;

export const App = z.discriminatedUnion("kind", [LocalApp, RemoteApp]);
export type App = z.infer<typeof App>;

function builtIn(name: string, command: string[], types: string): LocalApp {
  const opens = (types.match(/\w+/g) ?? []).map((type) => `.${type}`);
  return { kind: "local", name, command, opens, packages: [] };
}

/** The editor opens any file that no other app does. */
export const EDITOR = builtIn("editor", ["mousepad"], "");
export const BROWSER = builtIn("browser", ["chromium"], "pdf html htm xhtml svg png jpg jpeg gif webp bmp");
export const CALC = builtIn("calc", ["soffice"], "xlsx xlsm xlsb xltx xltm xls ods ots fods csv tsv");
const WRITER = builtIn("writer", ["soffice"], "docx docm dotx doc odt ott fodt rtf");

export const BUILT_IN_APPS = [BROWSER, CALC, WRITER, EDITOR];

/** What `open` accepts besides a URL or a file, in a task with these `apps`. */
export function appNames(listed: string[] = []): string[] {
  return [...BUILT_IN_APPS.map(({ name }) => name), ...listed];
}

export function isRemote(app: App): app is RemoteApp {
  return app.kind !== "local";
}

const VIEWERS = { rdp: "xfreerdp", vnc: "xtigervncviewer" };

export function programOf(app: App): string {
  return isRemote(app) ? VIEWERS[app.kind] : (app.command[0] ?? "");
}

/** The names of the secrets with which these apps connect. */
export function passwordsOf(apps: App[] = []): string[] {
  return apps.flatMap((app) => (isRemote(app) && app.password) || []);
}

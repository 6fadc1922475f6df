import { z } from "zod";
import { type App, appNames } from "../task/apps.js";
import { didYouMean, InputError } from "../task/errors.js";
import { normalizeHost, splitPort } from "../task/hosts.js";
import { Name } from "../task/spec.js";
import { readYaml } from "./yaml.js";

/**
 * Names that a listed app cannot have: those of the built-in apps, and those that the executor gives to windows of no
 * app.
 */
const RESERVED = [...appNames(), "other", "dialog", "files"];

const COMMAND = "needs a command as a list, such as [homebank] or [/opt/erp/client, --no-splash]";
const OPENS = "must have opens as a list of extensions, such as [.xhb]";
const PACKAGES = "must have packages as a list of Debian's names, such as [homebank]";
const USER = "needs a user";
const PASSWORD = "needs a password, which is the name of a secret in the secrets file";
const FINGERPRINT = "needs a fingerprint, which is the SHA-256 of the server's certificate in 64 hex digits";

const onlyKeys = (keys: string) => `must be written as { ${keys} }, with no other key`;
const listOf = (pattern: RegExp, error: string) => z.array(z.string(error).regex(pattern, error), error);
const password = z.string(PASSWORD).refine((name) => Name.safeParse(name).success, PASSWORD);

function address(usualPort: number) {
  const error = `needs an address such as erp.example.com:${usualPort}`;
  return z.string(error).transform((written, context) => {
    const { host: given, port = usualPort } = splitPort(written);
    const host = normalizeHost(given);
    if (host !== undefined && port >= 1 && port <= 65_535) return { host, port };
    context.addIssue(error);
    return z.NEVER;
  });
}

const Fingerprint = z
  .string(FINGERPRINT)
  .transform((written) => written.replace(/^sha-?256( fingerprint)?[:=]|[:\s]/gi, "").toLowerCase())
  .refine((digits) => /^[\da-f]{64}$/.test(digits), FINGERPRINT)
  .transform((digits) => digits.replace(/..(?!$)/g, "$&:"));

/**
 * The schema of each kind of entry, by the key that identifies it. No message quotes a value, which may be a misplaced
 * password.
 */
const ENTRIES = {
  command: z
    .strictObject(
      {
        command: listOf(/^[^\0]*$/, COMMAND).refine(([program]) => Boolean(program), COMMAND),
        opens: listOf(/^\.?[\w-]+(\.[\w-]+)*$/, OPENS).default([]),
        packages: listOf(/^[a-z\d][a-z\d+.-]+$/, PACKAGES).default([]),
      },
      onlyKeys("command, opens, packages"),
    )
    .transform(({ opens, ...entry }) => ({
      kind: "local" as const,
      ...entry,
      opens: opens.map((type) => type.toLowerCase().replace(/^\.?/, ".")),
    })),
  rdp: z
    .strictObject(
      {
        rdp: address(3389),
        user: z.string(USER).min(1, USER),
        domain: z.string("has a domain that is not text").optional(),
        password,
        fingerprint: Fingerprint,
      },
      onlyKeys("rdp, user, domain, password, fingerprint"),
    )
    .transform(({ rdp, ...entry }) => ({ kind: "rdp" as const, ...rdp, ...entry })),
  vnc: z
    .strictObject({ vnc: address(5900), password: password.optional() }, onlyKeys("vnc, password"))
    .transform(({ vnc, ...entry }) => ({ kind: "vnc" as const, ...vnc, ...entry })),
};

/** Reads the file of DESKHAND_APPS. Throws an `InputError` for the first mistake. */
export function readApps(file: string): App[] {
  const entries = z.record(z.string(), z.unknown()).safeParse(readYaml(file, "failsafe") || {}).data;
  if (!entries)
    throw new InputError(`DESKHAND_APPS: ${file} must hold lines such as homebank: { command: [homebank] }.`);
  return Object.entries(entries).map(([name, entry]) => {
    const mistake = (why: string) => new InputError(`DESKHAND_APPS: the app "${name}" in ${file} ${why}.`);
    if (!Name.safeParse(name).success) throw mistake("needs a name of letters, digits, dots or dashes");
    if (RESERVED.includes(name.toLowerCase())) throw mistake("has a name that Deskhand uses itself");
    const [kind, another] = Object.entries(ENTRIES).filter(([key]) => Object.hasOwn(Object(entry), key));
    if (!kind || another) throw mistake("needs exactly one of command, rdp and vnc");
    const parsed = kind[1].safeParse(entry);
    if (!parsed.success) throw mistake(parsed.error.issues[0]?.message ?? "is not valid");
    return { name, ...parsed.data };
  });
}

/** The worker's entries for a task's `apps`. */
export function findApps(listed: App[], names: string[] = []): App[] {
  const known = listed.map(({ name }) => name);
  const unknown = names.find((name) => !appNames(known).includes(name));
  if (unknown === undefined) return listed.filter(({ name }) => names.includes(name));
  const hint =
    didYouMean(unknown, known) ||
    ` Add a line such as ${unknown}: { command: [${unknown}] } to the file that DESKHAND_APPS names.`;
  throw new InputError(`The worker has no app "${unknown}".${hint}`);
}

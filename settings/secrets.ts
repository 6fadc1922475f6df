import { existsSync } from "node:fs";
import { z } from "zod";
import { didYouMean, InputError } from "../task/errors.js";
import { HostPattern } from "../task/hosts.js";
import type { Secret } from "../task/secret.js";
import type { Environment } from "./settings.js";
import { readYaml } from "./yaml.js";

/** Every message here is our own, since zod's messages may quote the value that they reject. */
const Binding = z
  .strictObject(
    {
      value: z.string("has a value that is not text; put it in single quotes").optional(),
      env: z.string("has an env that is not the name of a variable").optional(),
      host: z
        .union([z.array(z.string()), z.string().transform((host) => [host])], "has a host that is not text")
        .default([]),
      app: z.string("has an app that is not text").optional(),
      totp: z.stringbool("has a totp that is neither true nor false").default(false),
    },
    "must be written as { value or env, host or app, totp }, with no other key",
  )
  .refine(({ value, env }) => !value !== !env, "needs either a value or an env")
  .refine(({ host, app }) => host.length > 0 || app, "needs a host or an app, where alone it may be typed")
  .refine(
    ({ host }) => host.every((pattern) => pattern !== "*" && HostPattern.safeParse(pattern).success),
    "needs a host such as erp.example.com, *.example.com or 127.0.0.1:8080",
  );

/** The secret's entry is valid, but this process was started without the variable that it names. */
export class UnsetSecret extends InputError {
  override name = "UnsetSecret";
}

/** Reads the file afresh, so that a changed password needs no restart. No error quotes a value. */
export async function readSecrets(
  file: string,
  names: string[],
  env: Environment = process.env,
): Promise<Secret[]> {
  if (names.length === 0) return [];
  const entries = readEntries(file);
  return names.map((name) => {
    if (!entries.has(name)) {
      const hint =
        didYouMean(name, [...entries.keys()]) ||
        ` Add a line such as: ${name}: { value: …, host: erp.example.com }`;
      throw new InputError(`There is no secret "${name}" in ${file}.${hint}`);
    }
    const subject = `The secret "${name}" in ${file}`;
    const parsed = Binding.safeParse(entries.get(name));
    if (!parsed.success) throw new InputError(`${subject} ${parsed.error.issues[0]?.message}.`);
    const { host: hosts, app, totp, env: variable } = parsed.data;
    const value = variable ? env[variable] : parsed.data.value;
    if (!value) throw new UnsetSecret(`${subject} names a variable that is not set where the worker runs.`);
    return { name, value, hosts, app, totp };
  });
}

export function secretNames(file: string): string[] {
  return [...readEntries(file).keys()];
}

/** The variables that secrets are taken from. A broken file names none: `readSecrets` reports it. */
export function secretVariables(file: string): string[] {
  try {
    return [...readEntries(file).values()].flatMap((entry) => Binding.safeParse(entry).data?.env ?? []);
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

function readEntries(file: string): Map<string, unknown> {
  const content = existsSync(file) ? readYaml(file, "failsafe") : undefined;
  // A name with other characters, such as `password:abc`, is refused, since its value has run into the key.
  const parsed = z.record(z.string().regex(/^[\w.-]+$/), z.unknown()).safeParse(content || {});
  if (!parsed.success) throw new InputError(`${file} must hold lines such as name: { value: …, host: … }.`);
  return new Map(Object.entries(parsed.data));
}

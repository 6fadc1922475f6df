import { ok } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { packageFile } from "../../settings/package.js";
import type { Environment } from "../../settings/settings.js";
import { eventually } from "../support/eventually.js";

export const CLI = packageFile("dist/cli/main.js");

/** Starts the built CLI as a user would. */
export function launch(args: string[], env: Environment, cwd?: string) {
  const child = spawn(CLI, args, { env, cwd, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  return {
    child,
    says: (text: string) => eventually(() => ok(output.stderr.includes(text), output.stderr)),
    ended: once(child, "close").then(([code]) => ({ code, ...output })),
  };
}

export function deskhand(args: string[], env: Environment, cwd?: string) {
  return launch(args, env, cwd).ended;
}

/** The result of a command that has to succeed. */
export async function json(args: string[], env: Environment, cwd?: string) {
  const { code, stdout, stderr } = await deskhand([...args, "--json"], env, cwd);
  if (code !== 0) throw new Error(`${args.join(" ")} exited with ${code}: ${stderr}`);
  return JSON.parse(stdout);
}

/** The live processes that name `home` in their arguments or their environment, or work in it. */
export function processesOf(home: string): number[] {
  const names = (pid: string) => {
    try {
      const texts = ["cmdline", "environ"].map((file) => readFileSync(`/proc/${pid}/${file}`, "utf8"));
      return [...texts, readlinkSync(`/proc/${pid}/cwd`)].some((text) => text.includes(home));
    } catch {
      return false;
    }
  };
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name) && names(name))
    .map(Number)
    .sort((a, b) => a - b);
}

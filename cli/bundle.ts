// Finding and compiling the 500 modules of Temporal's and Amazon's clients takes longer than most commands do.
// So the build joins them and the command line in one file, and keeps V8's bytecode for it.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";
import { packageFile } from "../settings/package.js";

export const BUNDLE = packageFile("dist/bundles/cli.cjs");
export const BYTECODE = packageFile("dist/bundles/cli.bytecode");

/** These run a worker, whose native code no bundle can hold, or are servers that start once. */
export const UNBUNDLED = ["console", "demo", "doctor", "mcp", "worker"];

/** Help needs no client, and prints sooner without the bundle. */
export function isBundled(command = "help"): boolean {
  return ![...UNBUNDLED, "help", "--help", "-h", "--version", "-V"].includes(command);
}

/** Another version of Node refuses the bytecode, and compiles the source. */
export function loadBundle() {
  return evaluate(
    new Script(readFileSync(BUNDLE, "utf8"), { filename: BUNDLE, cachedData: readFileSync(BYTECODE) }),
  );
}

/** The bundle is one function, which returns its exports. */
export function evaluate(script: Script): typeof import("./execute.js") {
  return script.runInThisContext()(createRequire(BUNDLE), BUNDLE);
}

import { readFileSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";
import { build } from "esbuild";

/** What nearly every command loads. V8 compiles a function when it first runs, so only these get bytecode. */
const USUAL = ["client/index", "cli/commands/look", "store/bucket", "store/keyed-bucket", "store/store"];

/** Makes the bundle and the bytecode that cli/bundle.ts loads. */
export async function buildCli() {
  const { BUNDLE, BYTECODE, UNBUNDLED, evaluate } = await import("../dist/cli/bundle.js");
  await build({
    stdin: {
      contents: `export { execute } from "./cli/execute.js";
        export const loadUsual = () => Promise.all([${USUAL.map((name) => `import("./${name}.js")`).join()}]);`,
      resolveDir: ".",
    },
    // Only a download behind a proxy needs undici, which is large.
    external: ["undici", ...UNBUNDLED.map((name) => `./commands/${name}.js`)],
    outfile: BUNDLE,
    bundle: true,
    platform: "node",
    // Amazon's CommonJS build holds every command of S3, and its ES modules only those that are used.
    mainFields: ["module", "main"],
    preserveSymlinks: true,
    minifyWhitespace: true,
    lineLimit: 200,
    // Node keeps bytecode only for a script, which has neither import() nor import.meta.
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__filename" },
    banner: { js: '(function (require, __filename) { "use strict"; const module = {};' },
    footer: { js: "return module.exports; })" },
  });

  const script = new Script(readFileSync(BUNDLE, "utf8"));
  await evaluate(script).loadUsual();
  writeFileSync(BYTECODE, script.createCachedData());
}

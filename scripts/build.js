// Compiles the source to dist/ and makes the bundles in dist/bundles/.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { bundleWorkflowCode, DefaultLogger } from "@temporalio/worker";
import { build } from "esbuild";
import { buildCli } from "./build-cli.js";
import { buildConsole } from "./build-console.js";
import { ROOT, STAMP_FILE, sourceStamp } from "./stamp.js";

/** What the executor needs of playwright-core, and its licences. */
const PLAYWRIGHT = [
  "index.js",
  "package.json",
  "browsers.json",
  "LICENSE",
  "NOTICE",
  "ThirdPartyNotices.txt",
  ...["bootstrap.js", "coreBundle.js", "utilsBundle.js", "utilsBundle.js.LICENSE"].map(
    (name) => `lib/${name}`,
  ),
];

process.chdir(ROOT);
const stamp = sourceStamp();
execFileSync("node_modules/.bin/tsc", ["--noCheck"], { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);
removeOrphans();

await build({
  entryPoints: { executor: "sandbox-image/executor/main.ts", guard: "sandbox/guard/main.ts" },
  outdir: "dist/bundles",
  outExtension: { ".js": ".mjs" },
  bundle: true,
  platform: "node",
  format: "esm",
  // Playwright reads its own files by their paths, so it is copied and not bundled.
  alias: { "playwright-core": "./playwright/index.mjs" },
  external: ["./playwright/index.mjs"],
  // A bundle names its modules by path, which must not show where a linked node_modules leads.
  preserveSymlinks: true,
  // Bundled CommonJS libraries still call require for Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
});

for (const file of PLAYWRIGHT)
  cpSync(`node_modules/playwright-core/${file}`, `dist/bundles/playwright/${file}`);
// Its own module imports the CommonJS files, which has Node scan 7 MB of them for exports in every desktop.
writeFileSync(
  "dist/bundles/playwright/index.mjs",
  'export const { chromium } = process.getBuiltinModule("module").createRequire(import.meta.url)("./index.js");\n',
);

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve("dist/workflows/index.js"),
  failureConverterPath: resolve("dist/workflows/runtime.js"),
  workflowInterceptorModules: [resolve("dist/workflows/runtime.js")],
  // Each workflow would otherwise build zod and these schemas anew: 2 MB and 25 ms. Temporal freezes what it
  // shares, and a frozen schema may not parse, so those of the signals stay out.
  preloadModules: ["batch", "schedule", "workflow"].map((name) => resolve(`dist/task/${name}.js`)),
  logger: new DefaultLogger("WARN"),
  webpackConfigHook: (config) => ({ ...config, resolve: { ...config.resolve, symlinks: false } }),
});
writeFileSync("dist/bundles/workflows.js", withLeanMap(code));

await buildCli();
await buildConsole();

writeFileSync(STAMP_FILE, stamp);

/** tsc leaves what it once made of a source that is gone. Emptying dist/ instead would break a running worker. */
function removeOrphans() {
  for (const path of readdirSync("dist", { recursive: true })) {
    const source = path.replace(/\.(js|js\.map|d\.ts)$/, ".ts");
    if (source !== path && !path.startsWith("bundles/") && !existsSync(source)) rmSync(join("dist", path));
  }
}

/**
 * Temporal ends a bundle with a source map that has absolute paths, though the bundle is shipped, and a copy of
 * every source, which no stack trace needs and which costs a worker over 20 MB.
 */
function withLeanMap(code) {
  const start = code.lastIndexOf("base64,") + "base64,".length;
  const text = Buffer.from(code.slice(start), "base64").toString().replaceAll(`${ROOT}/`, "./");
  const map = JSON.stringify({ ...JSON.parse(text), sourcesContent: undefined });
  return code.slice(0, start) + Buffer.from(map).toString("base64");
}

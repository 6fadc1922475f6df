// `npm run bench [NAME...]` installs what the benchmarks need and runs them. Each file in bench/ is one.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { cpus, loadavg, totalmem } from "node:os";
import { join } from "node:path";
import setUp from "../test/support/global-setup.js";
import tearDown from "../test/support/global-teardown.js";
import { APP_PACKAGES, readyCheckout, readySystem, TEST_PACKAGES } from "./checkout.js";
import { ROOT } from "./stamp.js";

/** These take minutes each, and run only by name. */
const LONG = [
  "batch",
  "chaos",
  "console",
  "fleet",
  "homebank",
  "interfaces",
  "long",
  "memory",
  "stale",
  "taught",
  "waiting",
];

/** The baseline's hands and eyes, and what a check reads a workbook with. */
const BENCH_PACKAGES = ["scrot", "unzip"];

const known = readdirSync(join(ROOT, "bench")).flatMap((file) => /^(.+)\.ts$/.exec(file)?.[1] ?? []);
const names = process.argv.length > 2 ? process.argv.slice(2) : known.filter((name) => !LONG.includes(name));
const unknown = names.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${known.join(", ")}.`);
  process.exit(2);
}

readyCheckout();
await readySystem([...BENCH_PACKAGES, ...APP_PACKAGES, ...TEST_PACKAGES]);
const { build } = await import("esbuild");
await build({
  absWorkingDir: ROOT,
  entryPoints: names.map((name) => `bench/${name}.ts`),
  outdir: ".bench",
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  sourcemap: true,
});

const machine = `${cpus().length} cores (${cpus()[0].model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, Node ${process.versions.node}, load ${loadavg()[0].toFixed(1)} at the start.\n`);

for (const name of names) {
  const began = performance.now();
  // Each gets services of its own, so that none inherits another's database or leftovers.
  setUp();
  const { status } = spawnSync(process.execPath, ["--enable-source-maps", `.bench/${name}.js`], {
    cwd: ROOT,
    stdio: "inherit",
  });
  await tearDown();
  console.error(
    `${name} ${status === 0 ? "took" : "failed after"} ${Math.round((performance.now() - began) / 1000)} s`,
  );
  if (status !== 0) process.exitCode = 1;
}

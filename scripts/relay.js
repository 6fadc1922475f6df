// `npm run relay -- serve FOLDER` runs the relay. It is bundled apart from dist/, which is what the package ships.
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "./stamp.js";

const outfile = join(ROOT, ".bench/relay.js");
await build({
  entryPoints: [join(ROOT, "relay/main.ts")],
  outfile,
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
});

// npm runs scripts in the package's folder, but relative paths are the caller's.
process.chdir(process.env.INIT_CWD ?? ".");
await import(outfile);

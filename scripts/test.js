// `npm test` installs what the tests need and runs them. Its arguments go to jest.
import { spawnSync } from "node:child_process";
import { readyCheckout, readySystem } from "./checkout.js";

/** Debian packages that only the tests use. */
const TEST_PACKAGES = ["poppler-utils", "tmux"];

readyCheckout();
await readySystem(TEST_PACKAGES);
const jest = spawnSync("npm", ["run", "--silent", "jest", "--", ...process.argv.slice(2)], {
  stdio: "inherit",
});
process.exitCode = jest.status ?? 1;

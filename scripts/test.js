// `npm test` installs what the tests need and runs them. Its arguments go to jest.
import { runTests } from "./checkout.js";

/** Debian packages that only the tests use. */
const TEST_PACKAGES = ["poppler-utils", "tinyproxy-bin", "tmux"];

await runTests(TEST_PACKAGES, process.argv.slice(2));

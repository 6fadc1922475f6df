// `npm test` installs what the tests need and runs them. Its arguments go to jest.
import { runTests, TEST_PACKAGES } from "./checkout.js";

await runTests(TEST_PACKAGES, process.argv.slice(2));

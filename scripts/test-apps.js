// `npm run test:apps` installs the real apps, and runs the tests that enter rows into them. Its arguments go to jest.
import { APP_PACKAGES, runTests } from "./checkout.js";

await runTests(APP_PACKAGES, [...process.argv.slice(2), "--testMatch", "**/*.apps.ts"]);

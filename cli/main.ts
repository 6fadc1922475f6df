#!/usr/bin/env node
import { isBundled, loadBundle } from "./bundle.js";

const { execute } = isBundled(process.argv[2]) ? loadBundle() : await import("./execute.js");
await execute();

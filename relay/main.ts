import { startScriptedModel } from "../demo/scripted-model/index.js";
import { startRelay } from "./index.js";

const [command, folder, ...rest] = process.argv.slice(2);
if (command !== "serve" || !folder || rest.length > 0) {
  console.error("Usage: npm run -s relay -- serve FOLDER");
  process.exit(2);
}

const relay = await startRelay(folder);
const model = await startScriptedModel({ script: relay.script, now: relay.now });
console.log(`ANTHROPIC_BASE_URL=${model.url}\nANTHROPIC_API_KEY=${model.apiKey}`);
console.error(`Start a worker with these, then run ${relay.folder}/next. Ctrl-C closes the relay.`);

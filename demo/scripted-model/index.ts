export * from "./builders.js";
export type { Usage } from "./events.js";
export { type Answer, type Call, inOrder, once, type Reply, type Script } from "./script.js";
export {
  type RequestRecord,
  type ScriptedModel,
  type ScriptedModelOptions,
  startScriptedModel,
} from "./server.js";
export type { Result, View } from "./view.js";

export { lock } from "./batch/lock.js";
export { batch } from "./batch.js";
export { row } from "./row.js";
export { scheduled } from "./scheduled.js";
export { task } from "./task.js";

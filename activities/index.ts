import { createBatchActivities } from "./batch/batch.js";
import { createCloseRow } from "./batch/close-row.js";
import { createLaneActivities } from "./batch/lane.js";
import { createBeginRow } from "./batch/row.js";
import { createScheduleActivities } from "./batch/schedule.js";
import { createCheck } from "./checks.js";
import { createDesktopActivities } from "./desktop.js";
import { createLifecycleActivities } from "./lifecycle.js";
import { createNotify } from "./notify.js";
import { createReplayActivities } from "./routine/choose.js";
import { createLearningActivities } from "./routine/learn.js";
import { createRewind } from "./routine/rewind.js";
import { createStartSession } from "./session.js";
import type { Dependencies } from "./step.js";
import { createAct } from "./turn/act.js";
import { createThink } from "./turn/think.js";

/** Any worker can run these. */
export function createSharedActivities(dependencies: Dependencies) {
  return {
    ...createLifecycleActivities(dependencies),
    ...createLearningActivities(dependencies),
    ...createBatchActivities(dependencies),
    beginRow: createBeginRow(dependencies),
    closeRow: createCloseRow(dependencies),
    think: createThink(dependencies),
    notify: createNotify(dependencies),
  };
}
export type SharedActivities = ReturnType<typeof createSharedActivities>;

/** These need the sandbox, and so run on its host's own queue. */
export function createHostActivities(dependencies: Dependencies) {
  return {
    ...createDesktopActivities(dependencies),
    ...createLaneActivities(dependencies),
    ...createReplayActivities(dependencies),
    ...createScheduleActivities(dependencies),
    startSession: createStartSession(dependencies),
    rewind: createRewind(dependencies),
    act: createAct(dependencies),
    check: createCheck(dependencies),
  };
}
export type HostActivities = ReturnType<typeof createHostActivities>;

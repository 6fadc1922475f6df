import { createBatchActivities } from "./batch/batch.js";
import { createScheduleActivities } from "./batch/schedule.js";
import { createCheck } from "./checks.js";
import type { Dependencies } from "./context.js";
import { createDesktopActivities } from "./desktop.js";
import { createLifecycleActivities } from "./lifecycle.js";
import { createNotify } from "./notify.js";
import { createAgentActivities } from "./row/agent.js";
import { createBeginActivities } from "./row/begin.js";
import { createCloseRow } from "./row/close.js";
import { createRowDesktopActivities } from "./row/desktop.js";
import { createEnter } from "./row/enter.js";
import { createLookUpActivities } from "./row/look-up.js";
import { createProbeLookUp } from "./row/probe.js";
import { createTeachingActivities } from "./row/teaching.js";
import { createStartSession } from "./session.js";
import { createAct } from "./turn/act.js";
import { createThink } from "./turn/think.js";

/** Any worker can run these. */
export function createSharedActivities(dependencies: Dependencies) {
  return {
    ...createLifecycleActivities(dependencies),
    ...createBatchActivities(dependencies),
    ...createBeginActivities(dependencies),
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
    ...createRowDesktopActivities(dependencies),
    ...createLookUpActivities(dependencies),
    ...createAgentActivities(dependencies),
    ...createScheduleActivities(dependencies),
    ...createTeachingActivities(dependencies),
    probeLookUp: createProbeLookUp(dependencies),
    enter: createEnter(dependencies),
    startSession: createStartSession(dependencies),
    act: createAct(dependencies),
    check: createCheck(dependencies),
  };
}
export type HostActivities = ReturnType<typeof createHostActivities>;

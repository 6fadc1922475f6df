import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ActivitySlotInfo, CustomSlotSupplier, WorkerOptions } from "@temporalio/worker";
import type { Capacity } from "../activities/capacity.js";

/** How often a full host checks for room. Each check reads a small file for each sandbox. */
const LOOK_MS = 100;

const UNUSED = { type: "fixed-size", numSlots: 2 } as const;

/**
 * Makes a worker ask for one new task at a time, and only while its host has room. Temporal serves the poller
 * that has waited longest, so tasks go round the hosts, and when all are full they queue at no cost.
 */
export function whileThereIsRoom(capacity: Capacity): Partial<WorkerOptions> {
  let taken = false;
  const slot = new EventEmitter();
  const slots: CustomSlotSupplier<ActivitySlotInfo> = {
    type: "custom",
    async reserveSlot(_, signal) {
      while (!signal.aborted && (taken || !(await capacity.hasRoom())))
        await (taken ? once(slot, "released", { signal }).catch(() => {}) : sleep(LOOK_MS));
      // Temporal logs any error other than the signal's own reason.
      signal.throwIfAborted();
      taken = true;
      return {};
    },
    tryReserveSlot: () => null,
    markSlotUsed() {},
    releaseSlot() {
      taken = false;
      slot.emit("released");
    },
  };
  return {
    activityTaskPollerBehavior: { type: "simple-maximum", maximum: 1 },
    tuner: {
      activityTaskSlotSupplier: slots,
      workflowTaskSlotSupplier: UNUSED,
      localActivityTaskSlotSupplier: UNUSED,
      nexusTaskSlotSupplier: UNUSED,
    },
  };
}

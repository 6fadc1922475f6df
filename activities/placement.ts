import { HostBusy } from "../sandbox/sandbox.js";
import type { HostName, Profiles } from "../store/profiles.js";
import type { Capacity } from "./capacity.js";

/** Where a task's sandbox will be. */
export interface Placement {
  queue: string;
  hostLostMs: number;
}

interface Parts {
  self: HostName;
  capacity: Capacity;
  profiles: Profiles;
  hostLostMs: number;
}

/** These start nothing, so that a retry elsewhere leaves nothing behind. */
export function createPlacementActivities({ self, capacity, profiles, hostLostMs }: Parts) {
  const here: Placement = { queue: self.queue, hostLostMs };
  return {
    /** Comes from the queue that only hosts with room poll. Names another host where that has the profile. */
    async findHost(sandbox: string, profile?: string): Promise<Placement | { elsewhere: HostName }> {
      const owner = profile === undefined ? self : await profiles.hostOf(profile, self);
      if (owner.queue !== self.queue) return { elsewhere: owner };
      if (await capacity.reserve(sandbox)) return here;
      throw new HostBusy("Waiting for a free desktop.");
    },

    /** Comes from this host's own queue. */
    async takeRoom(sandbox: string): Promise<Placement> {
      if (await capacity.reserve(sandbox)) return here;
      capacity.holdNextRoom();
      throw new HostBusy("Waiting for a free desktop on the host that has the profile.");
    },
  };
}
export type PlacementActivities = ReturnType<typeof createPlacementActivities>;

import { type Host, HostBusy } from "../sandbox/sandbox.js";

/** A task that has reserved room opens its sandbox at once, unless it was cancelled meanwhile. */
const RESERVATION_MS = 10_000;

/** Longer than the pause between two attempts at an activity. */
const WANTED_MS = 3000;

/**
 * A host's room for sandboxes, less its reservations. Reservations are only in memory, since the host itself
 * never opens one too many, and a task that it turns away asks again.
 */
export class Capacity {
  draining = false;
  /** When each reservation expires, by the sandbox's name. */
  private readonly reservations = new Map<string, number>();
  private wantedUntil = 0;

  constructor(private readonly host: Host) {}

  /** Whether there is room for a task that could run on any host. A task that needs this host has priority. */
  async hasRoom(): Promise<boolean> {
    const wanted = Number(Date.now() < this.wantedUntil);
    return !this.draining && this.host.hasRoom((await this.reserved()) + wanted);
  }

  async reserve(sandbox: string): Promise<boolean> {
    // The reservation comes first, so that two tasks that ask at once count each other.
    this.reservations.set(sandbox, Date.now() + RESERVATION_MS);
    if (!this.draining && (await this.host.hasRoom((await this.reserved()) - 1))) return true;
    this.reservations.delete(sandbox);
    return false;
  }

  /** Opens a sandbox on the host, which uses up its reservation. */
  readonly open: Host["open"] = async (name, setup, files) => {
    const isKnown =
      this.reservations.has(name) || (await this.host.list()).some((open) => open.name === name);
    if (!isKnown && (this.draining || !(await this.host.hasRoom(await this.reserved())))) {
      this.holdNextRoom();
      throw new HostBusy("Waiting for a free desktop.");
    }
    return this.host.open(name, setup, files).finally(() => this.reservations.delete(name));
  };

  /** Keeps the next free room for a task that needs this host, and will ask again. */
  holdNextRoom(): void {
    this.wantedUntil = Date.now() + WANTED_MS;
  }

  async isEmpty(): Promise<boolean> {
    return (await this.reserved()) === 0 && (await this.host.list()).length === 0;
  }

  private async reserved(): Promise<number> {
    const opened = new Set((await this.host.list()).map(({ name }) => name));
    for (const [name, until] of this.reservations)
      if (opened.has(name) || until < Date.now()) this.reservations.delete(name);
    return this.reservations.size;
  }
}

import { type Host, HostBusy } from "../sandbox/sandbox.js";

/** A task that was promised room opens its sandbox at once, unless it was cancelled meanwhile. */
const RESERVATION_MS = 10_000;

/** Longer than the pause between two attempts at an activity. */
const WANTED_MS = 3000;

/**
 * A host's room for sandboxes, less what it has promised. Promises are only in memory, since the host itself
 * never opens one too many, and a task that it turns away asks again.
 */
export class Capacity {
  draining = false;
  /** Until when each promise holds, by the sandbox's name. */
  private readonly reservations = new Map<string, number>();
  private wantedUntil = 0;

  constructor(private readonly host: Host) {}

  /** Whether a task that could go anywhere may come. One that can only come here goes first. */
  async hasRoom(): Promise<boolean> {
    const wanted = Number(Date.now() < this.wantedUntil);
    return !this.draining && this.host.hasRoom((await this.reserved()) + wanted);
  }

  async reserve(sandbox: string): Promise<boolean> {
    // First, so that of two who ask at once each counts the other.
    this.reservations.set(sandbox, Date.now() + RESERVATION_MS);
    if (!this.draining && (await this.host.hasRoom((await this.reserved()) - 1))) return true;
    this.reservations.delete(sandbox);
    return false;
  }

  /** The host's own `open`, which uses up the promise. */
  readonly open: Host["open"] = async (name, setup, files) => {
    const isKnown =
      this.reservations.has(name) || (await this.host.list()).some((open) => open.name === name);
    if (!isKnown && (this.draining || !(await this.host.hasRoom(await this.reserved())))) {
      this.keepOne();
      throw new HostBusy("Waiting for a free desktop.");
    }
    return this.host.open(name, setup, files).finally(() => this.reservations.delete(name));
  };

  /** Keeps the next free room for a task that needs this host, and will ask again. */
  keepOne(): void {
    this.wantedUntil = Date.now() + WANTED_MS;
  }

  async areEmpty(): Promise<boolean> {
    return (await this.reserved()) === 0 && (await this.host.list()).length === 0;
  }

  private async reserved(): Promise<number> {
    const opened = new Set((await this.host.list()).map(({ name }) => name));
    for (const [name, until] of this.reservations)
      if (opened.has(name) || until < Date.now()) this.reservations.delete(name);
    return this.reservations.size;
  }
}

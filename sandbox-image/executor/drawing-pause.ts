import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import type { Browser } from "./browser.js";
import { VNC_SOCKET } from "./environment.js";
import type { IdleDetector } from "./idle-detector.js";
import type { Requests } from "./requests.js";

/** A person who decides sooner than this finds the browser as it was. It is also longer than the gaps between calls. */
const UNUSED_MS = 3000;
/** A viewer who connects sees a still screen for at most this long. */
const CHECK_MS = 500;

/**
 * Stops Chromium's drawing while a request waits for a person and nobody looks at the screen. Otherwise the tab's
 * spinner, and any that the page shows, would take a tenth of a core for hours. Only the process that draws is
 * stopped, so pages keep their timers and connections, and get no event. Their animation frames wait, as in a
 * background tab.
 */
export class DrawingPause {
  private openCalls = 0;
  private usedAt = 0;
  private stoppedPid: number | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly browser: Pick<Browser, "gpuPid">,
    private readonly requests: Requests,
    private readonly idle: IdleDetector,
    private readonly xServerPid: number | undefined,
  ) {}

  /** The browser draws from now until the returned function is called. */
  keepDrawing(): () => void {
    this.openCalls++;
    this.resume();
    return () => {
      this.openCalls--;
      this.usedAt = performance.now();
      this.checkLater();
    };
  }

  private checkLater(): void {
    clearTimeout(this.timer);
    if (this.requests.awaitsPerson) this.timer = setTimeout(() => void this.check(), CHECK_MS);
  }

  private async check(): Promise<void> {
    if (!this.mayPause()) this.resume();
    else if (this.stoppedPid === undefined) {
      const pid = await this.browser.gpuPid().catch(() => undefined);
      // A call may have begun while the browser answered.
      if (pid !== undefined && this.mayPause() && send(pid, "SIGSTOP")) this.stoppedPid = pid;
    }
    this.checkLater();
  }

  private mayPause(): boolean {
    const isUnused = this.openCalls === 0 && performance.now() - this.usedAt > UNUSED_MS;
    return isUnused && this.requests.awaitsPerson && !hasViewer(this.xServerPid);
  }

  private resume(): void {
    if (this.stoppedPid === undefined) return;
    send(this.stoppedPid, "SIGCONT");
    this.stoppedPid = undefined;
    // The screen has been still, but is out of date, so the next wait must count its quiet from now.
    this.idle.noteInput();
  }
}

/**
 * Whether anyone is connected to the X server over VNC. The kernel lists a connection in the network namespace of
 * its client, so a viewer outside the sandbox shows as a socket of the server's that our own list lacks.
 */
function hasViewer(serverPid: number | undefined): boolean {
  try {
    const listed = readFileSync("/proc/net/unix", "latin1");
    const inodes = new Set(listed.split("\n").map((line) => line.split(/ +/)[6]));
    const isFromOutside = (fd: string) => {
      const [, inode] = /^socket:\[(\d+)\]$/.exec(readlinkSync(`/proc/${serverPid}/fd/${fd}`)) ?? [];
      return inode !== undefined && !inodes.has(inode);
    };
    // A kernel that lists the connection here repeats the listener's path for it.
    return listed.split(VNC_SOCKET).length > 2 || readdirSync(`/proc/${serverPid}/fd`).some(isFromOutside);
  } catch {
    // A client has just left. In doubt, the browser keeps drawing.
    return true;
  }
}

/** False where the process has ended. */
function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

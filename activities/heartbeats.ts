import { Context } from "@temporalio/activity";

/** Temporal Cloud bills each heartbeat, so there are few. One can be lost without the activity timing out. */
const HEARTBEATS_PER_TIMEOUT = 3;

/** An activity's first note is sent this soon, unless the activity has ended by then. */
const FIRST_NOTE_MS = 500;

/** The heartbeat of each activity that is running in this process. */
const running = new Map<Context, Heartbeat>();

class Heartbeat {
  private note: unknown;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly context: Context) {
    this.scheduleNext();
  }

  send(): void {
    this.context.heartbeat(this.note ?? this.context.info.heartbeatDetails);
    this.scheduleNext();
  }

  setNote(note: unknown): void {
    if (this.note === undefined) this.sendIn(FIRST_NOTE_MS);
    this.note = note;
  }

  stop(): void {
    clearTimeout(this.timer);
  }

  private scheduleNext(): void {
    const { heartbeatTimeoutMs } = this.context.info;
    if (heartbeatTimeoutMs) this.sendIn(heartbeatTimeoutMs / HEARTBEATS_PER_TIMEOUT);
  }

  private sendIn(ms: number): void {
    this.stop();
    this.timer = setTimeout(() => this.send(), ms);
  }
}

/** Runs an activity, and heartbeats until it ends. */
export async function withHeartbeats<T>(context: Context, activity: () => Promise<T>): Promise<T> {
  const heartbeat = new Heartbeat(context);
  running.set(context, heartbeat);
  try {
    return await activity();
  } finally {
    heartbeat.stop();
    running.delete(context);
  }
}

/** Sends this with the activity's heartbeats, so that a later attempt finds it in `heartbeatDetails`. */
export function noteForRetry(note: unknown): void {
  running.get(Context.current())?.setNote(note);
}

/** Makes the other activities of the current activity's workflow heartbeat at once, if they run in this process. */
export function heartbeatSiblings(): void {
  const current = Context.current();
  const runId = current.info.workflowExecution?.runId;
  for (const [context, heartbeat] of running)
    if (context !== current && context.info.workflowExecution?.runId === runId) heartbeat.send();
}

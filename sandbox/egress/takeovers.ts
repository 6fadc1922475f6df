import { z } from "zod";
import { Takeover } from "../../task/takeover.js";
import { readJson, writeJson } from "../disk.js";

const Stored = z.object({ current: Takeover.nullable() });

/**
 * Tracks whether the browser's requests come from a person who has taken over. This is stored on disk, so that after a
 * crash a request with their password is not mistaken for the task's, which would be logged and shown to every viewer.
 */
export class Takeovers {
  /** Undefined until a person has had the desktop. */
  private state: z.infer<typeof Stored> | undefined;
  private attendees = 0;

  constructor(private readonly file: string) {
    this.state = readJson(file, Stored);
  }

  /**
   * A takeover continues after the person hands the desktop back, since a page may send late or retry. It ends when the
   * task next acts.
   */
  get current(): Takeover | undefined {
    return this.state?.current ?? undefined;
  }

  /** Whether there has ever been a takeover. If so, a page may still hold what the person typed. */
  get hasBegunOne(): boolean {
    return this.state !== undefined;
  }

  /** Whether a person is connected who can decide a request. */
  get isAttended(): boolean {
    return this.attendees > 0;
  }

  begin(takeover: Takeover): void {
    this.store(takeover);
  }

  end(): void {
    if (this.current) this.store(null);
  }

  /** Counts a person as present until the signal aborts. */
  async attend(left: AbortSignal): Promise<void> {
    if (left.aborted) return;
    this.attendees++;
    await new Promise((resolve) => left.addEventListener("abort", resolve));
    this.attendees--;
  }

  private store(current: Takeover | null): void {
    this.state = { current };
    writeJson(this.file, this.state);
  }
}

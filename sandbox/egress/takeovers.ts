import { z } from "zod";
import { Takeover } from "../../task/takeover.js";
import { readJson, writeJson } from "../disk.js";

const Stored = z.object({ current: Takeover.nullable() });

/**
 * Knows whether the browser's requests are a person's own. That is on disk, so that no crash can make a person's
 * password pass for a request of the task, which is shown to every viewer and logged.
 */
export class Takeovers {
  /** Undefined until a person has had the desktop. */
  private state: z.infer<typeof Stored> | undefined;
  private drivers = 0;

  constructor(private readonly file: string) {
    this.state = readJson(file, Stored);
  }

  /** It outlasts the hand-back, since a page may send late or try again. It ends when the task next acts. */
  get current(): Takeover | undefined {
    return this.state?.current ?? undefined;
  }

  /** A page may still hold what a person has typed. */
  get hasBegunOne(): boolean {
    return this.state !== undefined;
  }

  /** Somebody is there to decide a request. */
  get isAttended(): boolean {
    return this.drivers > 0;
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
    this.drivers++;
    await new Promise((resolve) => left.addEventListener("abort", resolve));
    this.drivers--;
  }

  private store(current: Takeover | null): void {
    this.state = { current };
    writeJson(this.file, this.state);
  }
}

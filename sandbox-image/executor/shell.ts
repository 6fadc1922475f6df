import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { InputError } from "../../task/errors.js";
import type { Performed } from "../protocol.js";
import { within } from "../waiting.js";
import { Excerpt } from "./excerpt.js";

export interface ShellOptions {
  cwd: string;
  env: Record<string, string>;
  limitMs: number;
}

const FRESH = "The next command gets a new shell.";

/** One bash that keeps its folder, variables and jobs from command to command. */
export class Shell {
  private bash: ChildProcessWithoutNullStreams | undefined;

  constructor(private readonly options: ShellOptions) {}

  /** The session of the shell and its jobs. */
  get session(): number | undefined {
    return this.bash?.pid;
  }

  async run(command: string, signal: AbortSignal): Promise<Performed> {
    if (command.includes("\0")) throw new InputError("A command cannot hold a NUL character.");
    signal.throwIfAborted();
    const { limitMs } = this.options;
    const output = new Excerpt();
    const stop = () => this.stop();
    signal.addEventListener("abort", stop);
    const end = await within(limitMs, this.send(command, output));
    signal.removeEventListener("abort", stop);

    const result = (failed: boolean, note: string) => ({
      failed,
      text: [output.toString().replace(/\n$/, ""), note].filter(Boolean).join("\n"),
    });
    if (end && !end.exited) return result(false, end.status === 0 ? "" : `[exit status ${end.status}]`);
    this.stop();
    if (end) return result(false, `[The shell exited with status ${end.status}. ${FRESH}]`);
    return result(
      true,
      `[Stopped after ${limitMs / 1000} s. Run longer work in the background with &. ${FRESH}]`,
    );
  }

  /** Ends the shell and its jobs. */
  stop(): void {
    const group = this.session;
    this.bash = undefined;
    try {
      if (group) process.kill(-group, "SIGKILL");
    } catch {
      // They have all ended already.
    }
  }

  private start(): ChildProcessWithoutNullStreams {
    const { cwd, env } = this.options;
    const bash = spawn("bash", ["--noprofile", "--norc"], { cwd, env, detached: true });
    bash.on("exit", () => this.bash === bash && this.stop());
    // Writing to a shell that has just exited fails, and the exit is what gets reported.
    bash.stdin.on("error", () => {});
    // One pipe keeps output and errors in order. A duplicate of it still reaches us after a command's `exec >file`.
    bash.stdin.write("exec 2>&1 99>&1\n");
    bash.stdout.setEncoding("utf8");
    return bash;
  }

  private send(command: string, output: Excerpt): Promise<{ status: number; exited: boolean }> {
    this.bash ??= this.start();
    const { bash } = this;
    const mark = randomUUID();
    const ending = new RegExp(`${mark}:(\\d+)\n`);
    // As one quoted word, a command with a syntax error or a stray quote cannot swallow the line that ends it.
    const quoted = `'${command.replaceAll("'", `'\\''`)}'`;
    bash.stdin.write(
      `eval -- ${quoted} </dev/null 99>&-; { printf '%s:%d\\n' ${mark} $? >&99; } 2>/dev/null\n`,
    );

    return new Promise((resolve, reject) => {
      let held = "";
      const finish = (text: string, status: number, exited: boolean) => {
        // What jobs print between commands waits in the pipe for the next one.
        bash.off("close", onClose).off("error", reject).stdout.off("data", onData).pause();
        output.add(text);
        resolve({ status, exited });
      };
      const onClose = (code: number | null) => finish(held, code ?? 137, true);
      const onData = (chunk: string) => {
        const text = held + chunk;
        const end = ending.exec(text);
        if (end) return finish(text.slice(0, end.index), Number(end[1]), false);
        // The mark may be split between two chunks.
        held = /[\da-f:-]*$/.exec(text.slice(-mark.length - 4))?.[0] ?? "";
        output.add(text.slice(0, text.length - held.length));
      };
      bash.on("close", onClose).on("error", reject).stdout.on("data", onData).resume();
    });
  }
}

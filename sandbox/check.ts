import { spawn } from "node:child_process";
import { once } from "node:events";
import { inheritedEnvironment } from "../settings/inherited.js";
import type { Folder } from "./folder.js";
import { sendSignal } from "./processes.js";
import type { Provider } from "./provider.js";
import { SandboxLost } from "./sandbox.js";

/** Enough for LibreOffice to convert a large workbook on a busy host. */
export const CHECK_SECONDS = 120;

/** Only the end of the output is kept, since that is where a program says why it failed. */
const OUTPUT_CHARACTERS = 8000;

/** More text is masked than is shown, so that truncating cannot leave half of a secret visible. */
const MASKED_CHARACTERS = 10 * OUTPUT_CHARACTERS;

/** The longest argument or variable that Linux accepts: see MAX_ARG_STRLEN in execve(2). */
const VARIABLE_BYTES = 128 * 1024 - 2;

interface Check {
  command: string;
  env: Record<string, string>;
  seconds: number;
  mask: (text: string) => string;
  signal?: AbortSignal;
}

export async function runCheck(
  provider: Provider,
  folder: Folder,
  { command, env, seconds, mask, signal }: Check,
): Promise<{ code: number; output: string }> {
  for (const [name, value] of Object.entries(env)) {
    if (value.includes("\0") || Buffer.byteLength(name + value) > VARIABLE_BYTES) {
      return {
        code: 126,
        output: `The check cannot run: $${name} is over 128 KiB or holds a NUL character.`,
      };
    }
  }
  // The timeout runs inside the sandbox, so that it applies even if this process dies.
  const [program, ...args] = provider.isolate(
    folder,
    ["timeout", "--kill-after=1", String(seconds), "bash", "-c", command],
    env,
  );
  const began = performance.now();
  signal?.throwIfAborted();
  const child = spawn(program, args, {
    env: inheritedEnvironment(),
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  // The whole process group is signalled, since as root there is one bwrap inside another.
  const end = () => child.pid && sendSignal(-child.pid, "SIGTERM");
  signal?.addEventListener("abort", end);
  let tail = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      tail = (tail + text).slice(-MASKED_CHARACTERS);
    });
  }
  await once(child, "close").finally(() => signal?.removeEventListener("abort", end));
  signal?.throwIfAborted();

  // The command's own signals arrive as an exit code. This one came from outside, and says nothing about the files.
  const code = child.exitCode;
  if (code === null) throw new SandboxLost(`A check's sandbox was ended by ${child.signalCode}.`);
  const masked = mask(tail);
  const output =
    masked.length > OUTPUT_CHARACTERS
      ? `…${masked.slice(-OUTPUT_CHARACTERS).replace(/^[\udc00-\udfff]/, "")}`
      : masked;
  const timedOut = code !== 0 && performance.now() - began >= seconds * 1000;
  return {
    code,
    output: timedOut ? `${output}\nThe check was stopped after ${seconds} s.`.trimStart() : output,
  };
}

import { linkTo } from "../settings/console.js";
import { packageFile } from "../settings/package.js";
import type { Settings } from "../settings/settings.js";
import { type Request, wantsAnswer } from "../task/status.js";
import { say } from "./terminal.js";

/** A command line that the user can paste. A user who ran us through npm has no `deskhand` on their PATH. */
export function commandLine({ env }: Settings, ...words: string[]): string {
  const inCheckout = `${process.cwd()}/`.startsWith(packageFile("/"));
  const viaNpx = env.npm_lifecycle_event === "npx" || (env.npm_lifecycle_event && inCheckout);
  const own = env.npm_lifecycle_event ? quoted(packageFile("dist/cli/main.js")) : "deskhand";
  return [viaNpx ? "npx deskhand" : own, ...words.map(quoted)].join(" ");
}

/** Quotes a word for the shell. */
export function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The commands that settle a request. */
export function howToDecide(settings: Settings, id: string, request: Request): string {
  const first = wantsAnswer(request)
    ? ["answer", id, request.id, "your answer"]
    : ["approve", id, request.id];
  const always = request.always ? [[...first, "--always"]] : [];
  return [first, ...always, ["deny", id, request.id]]
    .map((words) => commandLine(settings, ...words))
    .join("\n");
}

/** Says where a task or a batch can be watched, where a console is known. */
export function sayWhereToWatch(settings: Settings, id: string): void {
  const link = linkTo(settings, `/tasks/${encodeURIComponent(id)}`);
  if (link) say(`Watch it at ${link}`);
}

export function sayHowToFollow(settings: Settings, id: string, out: string | undefined): void {
  say(`Follow it with: ${commandLine(settings, "wait", id, ...(out ? ["--out", out] : []))}`);
}

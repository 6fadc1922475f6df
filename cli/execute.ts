import { CommanderError } from "commander";
import { InputError, messageOf } from "../task/errors.js";
import { brief } from "../task/text.js";
import { program } from "./program.js";
import { say } from "./terminal.js";

/** Runs the command that this process was started with, and sets the exit status. */
export async function execute(): Promise<void> {
  // Exit if a reader such as `head` closes the pipe. Tasks keep running.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => process.exit(1));

  try {
    await program.parseAsync();
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
    } else {
      say(`error: ${brief(messageOf(error), 2000)}`, "red");
      process.exitCode = error instanceof InputError ? 2 : 1;
    }
  }
}

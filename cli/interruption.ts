/** The conventional exit status of a command that Ctrl-C has ended. */
export const INTERRUPTED = 130;

/** Aborts on the first Ctrl-C or SIGTERM. A second one ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => (controller.signal.aborted ? process.exit(INTERRUPTED) : controller.abort()));
  }
  return controller.signal;
}

import { readFileSync } from "node:fs";
import { sum } from "./numbers.js";

/** The proportional set size of these processes in megabytes, which counts a page that they share once. */
export function megabytes(...pids: number[]): number {
  const kibibytes = (pid: number) =>
    Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))![1]);
  return (sum(pids.map(kibibytes)) * 1024) / 1e6;
}

/** A part of the local stack, with the server that it stands in front of. */
export function withDescendants(pid: number): number[] {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  return [pid, ...children.map(Number).flatMap(withDescendants)];
}

/** The processor time that a process has used, in milliseconds. Linux counts it in hundredths of a second. */
export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

import { existsSync, statfsSync } from "node:fs";

/** Starting the stack writes a few megabytes, and a part that runs out of room half-way would stay down. */
const NEEDED = { bytes: 20_000_000, files: 100 };

export function isDiskFull(home: string): boolean {
  if (!existsSync(home)) return false;
  const { bavail, bsize, files, ffree } = statfsSync(home);
  // A file system with no limit on files, such as btrfs, reports none at all.
  return bavail * bsize < NEEDED.bytes || (files > 0 && ffree < NEEDED.files);
}

export function describeFullDisk(home: string): string {
  return `The disk that holds ${home} is full. Make room there, and the local stack goes on by itself.`;
}

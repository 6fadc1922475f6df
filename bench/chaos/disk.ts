import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, openSync, renameSync, rmSync, statfsSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "../../test/support/eventually.js";
import { tempFolder } from "../../test/support/services.js";

function asRoot(...command: string[]): void {
  const [file, ...args] = process.getuid!() === 0 ? command : ["sudo", ...command];
  execFileSync(file!, args, { stdio: "pipe" });
}

/** An ext4 file system in a loop file. The file has what was sent to the disk, and nothing of the page cache above it. */
export function createDisk() {
  const [image, path] = [join(tempFolder(), "disk"), tempFolder()];
  writeFileSync(image, "");
  asRoot(
    "mkfs.ext4",
    "-q",
    "-m0",
    "-b4096",
    `-Eroot_owner=${process.getuid!()}:${process.getgid!()}`,
    image,
    "600M",
  );
  // The journal's timer must not save what nobody has synced.
  const mount = () => asRoot("mount", "-o", "loop,commit=600", image, path);
  const unmount = () => eventually(() => asRoot("umount", path));
  mount();
  const ballast = join(path, "ballast");
  return {
    path,
    unmount,
    /** Whatever uses the disk must be frozen, and `kill` ends it. The disk comes back without its unsynced data. */
    async cutPower(kill: () => void) {
      execFileSync("cp", ["--sparse=always", image, `${image}.cut`]);
      kill();
      await unmount();
      renameSync(`${image}.cut`, image);
      mount();
    },
    fill() {
      const { bavail, bsize } = statfsSync(path);
      spawnSync("fallocate", ["--length", `${bavail * bsize - 2 ** 20}`, ballast]);
      const file = openSync(ballast, "a");
      try {
        for (;;) writeSync(file, Buffer.alloc(bsize));
      } catch {
        closeSync(file);
      }
    },
    free: () => rmSync(ballast),
  };
}

import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { endianness } from "node:os";

/** The kernel lists its sockets a page at a time, and can skip one while others come and go. */
const READINGS = 3;

/** An IPv6 socket reaches an IPv4 address as ::ffff:a.b.c.d. */
const TABLES = { tcp: [], tcp6: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255] };

type Ends = Pick<Socket, "localAddress" | "localPort" | "remoteAddress" | "remotePort">;

/** The user at the other end of a connection to an IPv4 loopback address. Undefined where that end is closed. */
export async function peerUser(socket: Ends): Promise<number | undefined> {
  const { localAddress, localPort, remoteAddress, remotePort } = socket;
  if (!localAddress || !localPort || !remoteAddress || !remotePort) return undefined;
  for (let reading = 0; reading < READINGS; reading++) {
    for (const [table, prefix] of Object.entries(TABLES)) {
      const ends = ` ${spell(prefix, remoteAddress, remotePort)} ${spell(prefix, localAddress, localPort)} `;
      // A kernel without IPv6 has no table for it.
      const rows = await readFile(`/proc/net/${table}`, "latin1").catch(() => "");
      const row = rows.split("\n").find((each) => each.includes(ends));
      const [uid, , inode] = row?.trim().split(/\s+/).slice(7) ?? [];
      // A socket that its process has closed has no inode, and is listed as root's, whoever it belonged to.
      if (inode && inode !== "0") return Number(uid);
    }
  }
  return undefined;
}

/** Formats an address as /proc/net/tcp does: in hexadecimal, as 32-bit words in the machine's byte order. */
function spell(prefix: number[], address: string, port: number): string {
  const bytes = Buffer.from([...prefix, ...address.split(".").map(Number)]);
  if (endianness() === "LE") bytes.swap32();
  return `${bytes.toString("hex")}:${port.toString(16).padStart(4, "0")}`.toUpperCase();
}

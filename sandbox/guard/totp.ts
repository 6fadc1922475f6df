import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Secret, TOTP, URI } from "otpauth";
import { hasCode } from "../disk.js";

/** Time to type a code, have the model press the button, and reach the server. */
const MARGIN_MS = 5000;

/** Reads an otpauth:// URI, or a base32 seed in any case, with spaces, dashes or padding. */
export function parseTotp(seed: string): TOTP | undefined {
  try {
    const totp = /^\s*otpauth:/i.test(seed)
      ? URI.parse(seed.trim())
      : new TOTP({ secret: Secret.fromBase32(seed.replace(/[\s=-]/g, "")) });
    return totp instanceof TOTP && totp.secret.bytes.length > 0 ? totp : undefined;
  } catch {
    // The error is dropped, because the library's message quotes the seed.
    return undefined;
  }
}

/**
 * Returns a code that is valid for some more seconds and that no desktop of this host has used, since a server accepts
 * each code only once. It waits for the next code if necessary. The folder `used` records the codes that were used.
 */
export async function freshCode(totp: TOTP, used: string): Promise<string> {
  const marginMs = Math.min(MARGIN_MS, (totp.period * 1000) / 2);
  for (let timestamp = Date.now(); ; ) {
    const leftMs = totp.remaining({ timestamp });
    if (leftMs >= marginMs && claim(totp, timestamp, used)) return totp.generate({ timestamp });
    await sleep(leftMs);
    // A timer may fire a moment early.
    timestamp = Math.max(Date.now(), timestamp + leftMs);
  }
}

/**
 * Claims the code of this seed and period. Only the first guard to ask gets true. Only a hash of the seed is written.
 */
function claim(totp: TOTP, timestamp: number, used: string): boolean {
  const seed = createHash("sha256").update(`${totp.period} ${totp.secret.hex}`).digest("hex").slice(0, 16);
  const folder = join(used, seed);
  const counter = totp.counter({ timestamp });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const old of readdirSync(folder))
    if (Number(old) < counter - 1) rmSync(join(folder, old), { force: true });
  try {
    writeFileSync(join(folder, String(counter)), "", { flag: "wx" });
    return true;
  } catch (error) {
    if (hasCode(error, "EEXIST")) return false;
    throw error;
  }
}

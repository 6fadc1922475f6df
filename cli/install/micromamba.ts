import { createHash } from "node:crypto";
import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Fetch } from "../../network/fetch.js";
import { rootCause } from "../../network/proxy.js";
import { say } from "../terminal.js";

export interface Download {
  url: string;
  sha256: string;
}

export const RELEASE = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0";
const BUILDS: Record<string, Download> = {
  "linux-x64": {
    url: `${RELEASE}/micromamba-linux-64`,
    sha256: "366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3",
  },
  "linux-arm64": {
    url: `${RELEASE}/micromamba-linux-aarch64`,
    sha256: "9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7",
  },
};

/** Fetches micromamba into `cache`, once. Nothing is written unless it has the pinned checksum. */
export async function downloadMicromamba(
  cache: string,
  build = BUILDS[`${process.platform}-${process.arch}`],
  get: Fetch = fetch,
): Promise<string> {
  const instead = "Put micromamba, or temporal and garage, on your PATH, and run this again.";
  if (!build)
    throw new Error(`No micromamba is pinned for ${process.platform} on ${process.arch}. ${instead}`);
  const file = join(cache, `micromamba-${build.sha256.slice(0, 12)}`);
  if (existsSync(file)) return file;

  say(`Downloading ${build.url}`);
  const bytes = await download(get, build.url).catch((error: unknown) => {
    throw new Error(
      `micromamba, which installs Temporal and Garage, could not be downloaded: ${rootCause(error)}. ${instead}`,
    );
  });
  if (createHash("sha256").update(bytes).digest("hex") !== build.sha256) {
    throw new Error(`${build.url} does not have the expected checksum, so it was not used. ${instead}`);
  }
  writeFileSync(`${file}.part`, bytes, { mode: 0o755, flush: true });
  renameSync(`${file}.part`, file);
  return file;
}

async function download(get: Fetch, url: string): Promise<Uint8Array> {
  // Five minutes are enough for its 18 MB over a link of 0.5 Mbit/s.
  const response = await get(url, { signal: AbortSignal.timeout(300_000) });
  if (!response.ok) throw new Error(`status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** How much goes into a sandbox's folder, and is taken out of it. */
export const CAPS = {
  files: 5000,
  fileBytes: 256 * 2 ** 20,
  totalBytes: 2 ** 30,
  depth: 32,
  /** Of all paths together, which travel through Temporal in one payload. */
  pathBytes: 500_000,
  /** Of any kind. Past this many, the rest are not even looked at. */
  entries: 20_000,
};

/** The formats whose parts Deskhand restores after Calc has saved them. */
export function isExcelWorkbook(path: string): boolean {
  return /\.xl[st][xm]$/i.test(path);
}

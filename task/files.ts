/** The limits on what is copied into and out of a sandbox's folder. */
export const FILE_LIMITS = {
  files: 5000,
  fileBytes: 256 * 2 ** 20,
  totalBytes: 2 ** 30,
  depth: 32,
  /** The length of all paths together, since they travel through Temporal in one payload. */
  pathBytes: 500_000,
  /** Directory entries of any kind. The scan stops after this many. */
  entries: 20_000,
};

/** The formats whose parts Deskhand restores after Calc has saved them. */
export function isExcelWorkbook(path: string): boolean {
  return /\.xl[st][xm]$/i.test(path);
}

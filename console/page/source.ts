import { createContext } from "preact";
import { imagePath } from "../../task/audit.js";
import type { Image, StoredFile } from "../../task/log.js";
import { addressOf } from "./api.js";

/** The addresses of a task's blobs. */
export interface Source {
  image(image: Image): string;
  /** Absent in a report, where a browser would open a file from the sandbox rather than download it. */
  download?(file: StoredFile): string;
}

/** By default they lie beside the page, as in an export. */
export const Source = createContext<Source>({ image: imagePath });

/** The addresses of a task's blobs on the console's server. */
export function sourceAt(path: string): Source {
  return {
    image: ({ hash }) => addressOf(`${path}/images/${hash}`),
    download: (file) =>
      addressOf(`${path}/files/${file.hash}/${encodeURIComponent(file.path.replace(/.*\//s, ""))}`),
  };
}

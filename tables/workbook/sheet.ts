import type { Grid } from "../grid.js";

export interface Sheet {
  name: string;
  hidden: boolean;
  /** With `rows`, it may stop once it has that many, and then lacks its merged ranges and its tables. */
  read: (rows?: number) => Promise<Grid>;
}

import type { Grid } from "../grid.js";

export interface Sheet {
  name: string;
  hidden: boolean;
  /** With `rows`, reading may stop after that many rows. The grid then lacks its merged ranges and its tables. */
  read: (rows?: number) => Promise<Grid>;
}

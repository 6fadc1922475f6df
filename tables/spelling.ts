/** A way to write the values of a column. */
export interface Spelling {
  /** As it follows `date` or `number` in a column's type. */
  name: string;
  /** Gives the value in its plain form, or nothing if the text is not spelled this way. */
  read: (text: string) => string | undefined;
}

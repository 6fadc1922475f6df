/** A format in which the dates or numbers of a column are written. */
export interface Spelling {
  /** The format as it is written after `date` or `number` in a column's type. */
  name: string;
  /** Returns the value in canonical form, or undefined if the text is not in this format. */
  read: (text: string) => string | undefined;
}

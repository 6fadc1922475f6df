import { InputError } from "./errors.js";
import { brief } from "./text.js";

/** An id is also a key in the store, a folder's name and a word on a command line. */
const ID = /^[\p{L}\p{N}_][\p{L}\p{N}_.:@+=-]{0,199}$/u;

export function checkId(id: string): void {
  if (!ID.test(id) || Buffer.byteLength(id) > 200) {
    throw new InputError(`The id ${JSON.stringify(brief(id))} must be up to 200 letters, digits and _.:@+=-`);
  }
}

/** The slug of a task's name, with which its id begins. */
export function slugOf(name = ""): string {
  const words = name.toLowerCase().match(/[a-z0-9]+/g) ?? ["task"];
  return words.join("-").slice(0, 40);
}

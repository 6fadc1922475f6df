import { z } from "zod";
import { readJson, writeJson } from "../disk.js";
import type { Grant } from "../sandbox.js";
import { digest } from "./body.js";
import type { Field } from "./fields.js";

const Stored = z
  .object({ id: z.string(), values: z.array(z.object({ name: z.string(), hash: z.string() })) })
  .nullable();

/** The one grant in force. Its values are kept as hashes, since they are the body of a request to come. */
export class Grants {
  readonly #file: string;
  #current: z.infer<typeof Stored>;

  constructor(file: string) {
    this.#file = file;
    this.#current = readJson(file, Stored) ?? null;
  }

  /** An empty cell is no evidence, and a page may leave its field out. */
  set(grant: Grant | null): void {
    this.#current = grant && {
      id: grant.id,
      values: Object.entries(grant.values).flatMap(([name, value]) =>
        value === "" ? [] : concealed({ name, value }),
      ),
    };
    writeJson(this.#file, this.#current);
  }

  /**
   * The grant's id, if each of its values has a field of its own among these. Otherwise a row with a quantity of 1
   * and an amount of 1 would cover a write with any amount. Where a field has a value's name, the two go together.
   */
  covering(fields: Field[]): string | undefined {
    if (!this.#current?.values.length) return undefined;
    const { id, values } = this.#current;
    const sent = fields.map(concealed);
    const unnamed = sent.filter((field) => !values.some(({ name }) => name === field.name));
    const used = new Set<unknown>();
    const covers = values.every(({ name, hash }) => {
      const named = sent.filter((field) => field.name === name);
      const field = (named.length > 0 ? named : unnamed).find((one) => one.hash === hash && !used.has(one));
      return field && used.add(field);
    });
    return covers ? id : undefined;
  }
}

/** `Unit price`, `unitPrice` and `invoice[unit_price]` are one name. A form sends every line break as CR LF. */
function concealed({ name, value }: Field) {
  const last = name.split(/[.[]/).at(-1) ?? name;
  return {
    name: last.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase(),
    hash: digest([value.replaceAll("\r\n", "\n")]),
  };
}

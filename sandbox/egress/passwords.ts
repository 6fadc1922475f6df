import type { Field } from "../../requests/fields.js";
import { createMask, type Mask } from "./mask.js";

/** A script may send a password under a name that its field does not have. */
const PASSWORD_NAME = /pass(word|wd|phrase|code)|(?<![a-z])(pass|pwd?|pin|t?otp)(?![a-z])/i;

/** A shorter value is a flag, such as `change_password=1`, and masking it would hide digits of other fields. */
const SHORTEST_PASSWORD = 4;

/** Masks the passwords among a request's fields. `names` are those of fields that are known to hold one. */
export function maskPasswords(fields: Field[], names: string[]): Mask {
  const passwords = fields.filter(
    ({ name, value }) =>
      value.length >= SHORTEST_PASSWORD && (names.includes(name) || PASSWORD_NAME.test(name)),
  );
  return createMask(passwords.map(({ value }) => ({ name: "typed-by-a-person", value, totp: false })));
}

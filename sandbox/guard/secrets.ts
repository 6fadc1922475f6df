import type { FieldKind, Focus, Performed } from "../../sandbox-image/protocol.js";
import { type App, appNames } from "../../task/apps.js";
import { InputError } from "../../task/errors.js";
import { matchesHost, portOf } from "../../task/hosts.js";
import type { Secret } from "../../task/secret.js";
import type { Executor } from "./executor.js";
import { freshCode, parseTotp } from "./totp.js";

const SECRET_PLACEHOLDER = /\{\{\s*secret:\s*([^{}]*?)\s*\}\}/;

/** Refuses a secret that could never be typed safely, before a sandbox starts. */
export function checkSecret({ name, value, app, totp }: Secret, apps: App[] = []): void {
  const known = appNames(apps.map((listed) => listed.name));
  if (app !== undefined && !known.includes(app)) {
    throw new InputError(
      `The secret "${name}" is bound to the app "${app}"; name one of ${known.join(", ")}, or add it to the task's "apps".`,
    );
  }
  if (totp && !parseTotp(value)) {
    throw new InputError(
      `The secret "${name}" is not a TOTP seed; give it in base32 or as an otpauth://totp URI.`,
    );
  }
  if (!totp && /\p{Cc}/u.test(value)) {
    throw new InputError(
      `The secret "${name}" holds a tab or a line break, which would leave its field half-way; take that out.`,
    );
  }
}

/** Why a secret may not be typed at the current keyboard focus, or undefined if it may. */
export function whyNotTypable(secret: Secret, { window, origin, field }: Focus): string | undefined {
  if (secret.app === window.app) return undefined;
  const page =
    origin !== undefined && /^https?:/.test(origin) && URL.canParse(origin) ? new URL(origin) : undefined;
  if (!page || !secret.hosts.some((host) => matchesHost(host, page.hostname, portOf(page)))) {
    const bound = [...secret.hosts, ...(secret.app ? [`the app ${secret.app}`] : [])].join(" or ");
    const here = page?.origin ?? `${window.app || "no window"}, outside any web page`;
    return `it is only for ${bound}, and the keyboard is in ${here}`;
  }
  if (field === "password" || (secret.totp && field === "text")) return undefined;
  return `no ${secret.totp ? "" : "password "}field has the keyboard; click into it first`;
}

/**
 * The kinds of field that must never display this secret. A one-time code is not concealed, since it soon expires and
 * is often spread over several boxes.
 */
function concealedFor({ totp, app }: Secret): FieldKind[] {
  if (totp) return [];
  return app === "browser" ? ["password", "text"] : ["password"];
}

/** Types `text`, with each `{{secret:name}}` filled in if the keyboard is where that secret is bound. */
export async function typeWithSecrets(
  executor: Pick<Executor, "perform" | "focus">,
  secrets: Secret[],
  text: string,
  usedCodes: string,
): Promise<Performed> {
  const type = (piece: string) => executor.perform({ action: "type", text: piece });
  // Splitting on a group puts the names at the odd places.
  const pieces = text.split(SECRET_PLACEHOLDER);
  const secretNamed = (name: string) => secrets.find((secret) => secret.name === name);
  const unknown = pieces.find((piece, index) => index % 2 === 1 && !secretNamed(piece));
  if (unknown !== undefined) {
    const known = secrets.map(({ name }) => name).join(", ") || "none";
    return {
      failed: true,
      text: `Nothing was typed: there is no secret "${unknown}". This task has: ${known}.`,
    };
  }

  let performed: Performed | undefined;
  for (const [index, piece] of pieces.entries()) {
    const secret = index % 2 === 1 ? secretNamed(piece) : undefined;
    if (secret) {
      const totp = secret.totp ? parseTotp(secret.value) : undefined;
      const checkFocus = async () => whyNotTypable(secret, await executor.focus(true, concealedFor(secret)));
      // The focus is checked before a one-time code is taken. Otherwise a refusal would use the code up, and the next
      // try would have to wait.
      const earlyRefusal = totp && (await checkFocus());
      const value = totp && !earlyRefusal ? await freshCode(totp, usedCodes) : secret.value;
      // The focus is checked again just before typing, since the preceding text may have held a Tab, or the page may
      // have changed during the wait.
      const why = earlyRefusal ?? (await checkFocus());
      const typed = performed ? "Only the text before it was typed." : "Nothing was typed.";
      if (why) return { failed: true, text: `{{secret:${secret.name}}} was refused: ${why}. ${typed}` };
      performed = await type(value);
    } else if (piece !== "") {
      performed = await type(piece);
    }
    if (performed?.failed) break;
  }
  return performed ?? type("");
}

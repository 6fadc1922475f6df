import { once } from "node:events";
import type { Server } from "node:net";
import { hostname } from "node:os";
import { z } from "zod";
import { messageOf } from "../task/errors.js";

const FORM = "must be an address and a port, such as 127.0.0.1:7380";

/** Where a server of ours listens. Port 0 is any free one. */
export const Listen = z
  .string()
  .regex(/^([\w.-]+|\[[\da-f:]+\]):\d{1,5}$/i, FORM)
  .transform((text) => ({ host: text.replace(/:\d+$/, ""), port: Number(text.split(":").at(-1)) }))
  .refine(({ port }) => port < 2 ** 16, FORM);
export type Listen = z.output<typeof Listen>;

/** Starts listening, and returns the port. `variable` is the setting that an error tells the user to change. */
export async function listen(server: Server, { host, port }: Listen, variable: string): Promise<number> {
  await once(server.listen(port, host.replace(/^\[|\]$/g, "")), "listening").catch((cause: unknown) => {
    throw new Error(`${messageOf(cause)}. Set ${variable} to another address.`, { cause });
  });
  return z.object({ port: z.int() }).parse(server.address()).port;
}

/** A server that listens on every address is reached by the machine's name. */
export function urlOf({ host, port }: Listen): string {
  return new URL(`http://${["0.0.0.0", "[::]"].includes(host) ? hostname() : host}:${port}`).origin;
}

import { sign, verify } from "hono/jwt";
import { z } from "zod";
import type { Bucket } from "./bucket.js";
import { format, StoredRecord } from "./records.js";

/** Where a host serves the live view, and the key that signs its tickets. Each start of its worker makes a new one. */
const HostRecord = z.object({ format, url: z.string(), key: z.string() });

export function hostRecord(bucket: Bucket, queue: string): StoredRecord<typeof HostRecord> {
  return new StoredRecord(bucket, `hosts/${encodeURIComponent(queue)}.json`, HostRecord);
}

/** Gives access to one sandbox's screen. With `takeover`, it also allows input while that takeover lasts. */
const Ticket = z.object({ task: z.string(), sandbox: z.string(), takeover: z.number().optional() });
export type Ticket = z.infer<typeof Ticket>;

/** A ticket is used immediately. It lasts this long only because the clocks of hosts may differ. */
const TICKET_SECONDS = 60;

export function signTicket(ticket: Ticket, key: string): Promise<string> {
  return sign({ ...ticket, exp: Math.floor(Date.now() / 1000) + TICKET_SECONDS }, key, "HS256");
}

/** Returns undefined for a ticket that is forged or has expired. */
export async function readTicket(signed: string, key: string): Promise<Ticket | undefined> {
  return Ticket.safeParse(await verify(signed, key, "HS256").catch(() => undefined)).data;
}

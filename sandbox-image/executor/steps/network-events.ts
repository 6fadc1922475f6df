// What is read of the DevTools protocol's Network events.
import { z } from "zod";

const Response = z.object({
  status: z.int(),
  mimeType: z.string().default(""),
  fromDiskCache: z.boolean().optional(),
  headers: z.record(z.string(), z.string()),
});
const Request = z.object({ method: z.string(), url: z.string(), postData: z.string().optional() });
export const Identified = z.object({ requestId: z.string() });
export const Sent = Identified.extend({
  type: z.string().default(""),
  frameId: z.string().default(""),
  documentURL: z.string(),
  request: Request,
  redirectResponse: Response.optional(),
});
export const Answered = Identified.extend({ response: Response });
export const Failed = Identified.extend({ errorText: z.string(), canceled: z.boolean().optional() });

import { createHash } from "node:crypto";
import { z } from "zod";
import { isJson } from "../../../task/text.js";

export interface SentRequest {
  method: string;
  url: string;
  postData?: string | undefined;
}

const RemoteCall = z.object({ method: z.string() });

/**
 * What two requests share where they do the same to other records: the method, the path with its numbers blanked,
 * the query's keys, and the remote call's name or else the names of the body's fields. It is a short hash.
 */
export function shapeOf({ method, url, postData = "" }: SentRequest): string {
  const { origin, pathname, searchParams } = new URL(url);
  const names = [pathname, ...new Set(searchParams.keys()), "", ...namesIn(postData)];
  const shape = JSON.stringify([method, origin, ...new Set(names.map((name) => name.replace(/\d+/g, "0")))]);
  return createHash("sha256").update(shape).digest("hex").slice(0, 12);
}

function namesIn(body: string): string[] {
  if (isJson(body)) {
    const value: unknown = JSON.parse(body);
    const call = RemoteCall.safeParse(value).data;
    return call ? [call.method] : Object.keys(Object(value)).sort();
  }
  const parts = [...body.matchAll(/^content-disposition: form-data; name="([^"]*)"/gim)];
  return (
    parts.length > 0 ? parts.map(([, name = ""]) => name) : [...new URLSearchParams(body).keys()]
  ).sort();
}

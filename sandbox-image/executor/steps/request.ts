import { formFields, jsonFields } from "../../../requests/fields.js";
import type { ParsedRequest } from "../../../requests/shape.js";

/** A request as the browser reports it. */
export interface SentRequest {
  method: string;
  url: string;
  postData?: string | undefined;
}

/** The browser omits the contents of files from a multipart body, so only the field names of such a body are read. */
export function parseRequest({ method, url, postData = "" }: SentRequest): ParsedRequest {
  const parts = [...postData.matchAll(/^content-disposition: form-data; name="([^"]*)"/gim)];
  const fields =
    parts.length > 0
      ? parts.map(([, name = ""]) => ({ name, value: "" }))
      : (jsonFields(postData) ?? formFields(postData));
  return { method, url, fields };
}

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { InputError, messageOf } from "../task/errors.js";
import type { Environment } from "./settings.js";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

/** The certificates of `NODE_EXTRA_CA_CERTS`, without any key beside them. Node only warns of a file that it cannot use. */
export function readAuthorities({ NODE_EXTRA_CA_CERTS: file }: Environment): X509Certificate[] {
  if (!file) return [];
  try {
    const found = readFileSync(file, "latin1").match(CERTIFICATE);
    if (!found) throw new Error("it holds no certificate in the PEM format");
    return found.map((pem) => new X509Certificate(pem));
  } catch (error) {
    throw new InputError(`NODE_EXTRA_CA_CERTS names ${file}, which cannot be used: ${messageOf(error)}.`);
  }
}

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { InputError, messageOf } from "../task/errors.js";
import type { Environment } from "./settings.js";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

/**
 * The certificates in `NODE_EXTRA_CA_CERTS`, without any private key in that file. Throws if the file is unusable, of
 * which Node only warns.
 */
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

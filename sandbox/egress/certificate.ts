import { createHash, X509Certificate } from "node:crypto";
import { createSecureContext, type SecureContext } from "node:tls";
import { z } from "zod";
import { readJson, writeJson } from "../disk.js";

const Stored = z.object({ key: z.string(), cert: z.string() });

/** The certificate that the proxy shows the browser for any host that has a request rule. */
interface Certificate {
  context: SecureContext;
  /** The base64 SHA-256 of its public key. */
  trustedKey: string;
}

/**
 * Reads the sandbox's certificate, or creates it. One certificate serves every host, since Chromium is told to trust
 * its key whatever the name. It is not a CA, and nothing outside the sandbox trusts it.
 */
export async function openCertificate(file: string): Promise<Certificate> {
  const stored = readJson(file, Stored) ?? (await selfSigned());
  writeJson(file, stored);
  const publicKey = new X509Certificate(stored.cert).publicKey.export({ type: "spki", format: "der" });
  return {
    context: createSecureContext(stored),
    trustedKey: createHash("sha256").update(publicKey).digest("base64"),
  };
}

async function selfSigned(): Promise<z.infer<typeof Stored>> {
  // Loaded here, because most tasks have no rule and the library is large. It needs the polyfill first.
  await import("reflect-metadata");
  const { PemConverter, X509CertificateGenerator } = await import("@peculiar/x509");
  const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
  const keys = await crypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);
  const certificate = await X509CertificateGenerator.createSelfSigned({
    name: "CN=Deskhand guard",
    signingAlgorithm: algorithm,
    keys,
  });
  return {
    key: PemConverter.encode(await crypto.subtle.exportKey("pkcs8", keys.privateKey), "PRIVATE KEY"),
    cert: certificate.toString("pem"),
  };
}

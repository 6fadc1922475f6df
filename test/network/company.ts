// A company's network on loopback: an authority, servers under it, and tinyproxy, which alone knows their names.
import { ok } from "node:assert";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import getPort from "get-port";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";

const NAMES = ["api", "erp", "wiki", "hooks", "store", "temporal"].map((name) => `${name}.corp.test`);

/** Tinyproxy takes only letters, digits and a few marks. One is percent-encoded, as a password's marks usually are. */
export const PASSWORD = "s3cret_Proxy-pass";
export const TOKEN = Buffer.from(`clerk:${PASSWORD}`).toString("base64").replace(/=+$/, "");

/** It passes on nothing but requests for the company's names. */
export async function startTinyproxy() {
  const folder = tempFolder();
  const [hosts, filter, config] = ["hosts", "filter", "tinyproxy.conf"].map((name) => join(folder, name));
  const port = await getPort({ host: "127.0.0.1" });
  writeFileSync(hosts, `127.0.0.1 localhost ${NAMES.join(" ")}\n`);
  writeFileSync(filter, NAMES.map((name) => `^${name}$\n`).join(""));
  writeFileSync(
    config,
    `Listen 127.0.0.1\nPort ${port}\nBasicAuth clerk ${PASSWORD}\nFilter "${filter}"\nFilterDefaultDeny Yes\nLogFile "${folder}/log"\nLogLevel Info\n`,
  );
  const view = ["--die-with-parent", "--dev-bind", "/", "/", "--ro-bind", hosts, "/etc/hosts"];
  const child = spawn("bwrap", [...view, "tinyproxy", "-d", "-c", config], { stdio: "ignore" });
  const log = () => readFileSync(join(folder, "log"), "utf8");
  await eventually(() => ok(log().includes("Accepting connections")));
  return {
    port,
    origin: `http://127.0.0.1:${port}`,
    url: `http://clerk:${PASSWORD.replace("_", "%5F")}@127.0.0.1:${port}`,
    /** The method and the target of each request so far. */
    requests: () => log().match(/(?<=Request \(file descriptor \d+\): )\S+ \S+/g) ?? [],
    close: () => void child.kill("SIGKILL"),
  };
}

/** An authority, and a certificate that it has signed for the company's names and for localhost. */
export function makeAuthority() {
  const cwd = tempFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
  const openssl = (flags: string) =>
    execFileSync("openssl", `${request} ${flags}`.split(" "), { cwd, stdio: "pipe" });
  openssl("-subj /CN=Company -keyout ca.key -out ca.pem");
  const names = [...NAMES, "localhost"].map((name) => `DNS:${name}`).join();
  openssl(
    `-subj /CN=Servers -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=${names} -keyout key.pem -out cert.pem`,
  );
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => readFileSync(join(cwd, name)));
  return { file: join(cwd, "ca.pem"), key, cert };
}

/** Serves a plain server of this machine over TLS, under one of the company's names. */
export async function behindTls(name: string, url: string, { key, cert }) {
  const server = createServer({ key, cert, noDelay: true }, (client) => {
    const plain = connect({ host: "127.0.0.1", port: Number(new URL(url).port), noDelay: true });
    pipeline(client, plain, client, () => {});
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const host = `${name}.corp.test:${server.address().port}`;
  return { host, port: server.address().port, url: `https://${host}` };
}

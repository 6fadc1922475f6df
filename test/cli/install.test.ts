import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { downloadMicromamba } from "../../cli/install/micromamba.js";
import { installPackages, missingPackages } from "../../cli/install/packages.js";
import { namespaceAdvice } from "../../cli/install/sandbox.js";
import { BASE_ENV, tempFolder } from "../support/services.js";
import { deskhand } from "./cli.js";

describe("micromamba", () => {
  const binary = "#!/bin/sh\necho 2.9.0\n";
  const sha256 = createHash("sha256").update(binary).digest("hex");
  let downloads = 0;
  let url: string;
  // GitHub answers for a release's file with a redirect.
  const server = createServer((request, response) => {
    if (request.url === "/release") response.writeHead(302, { location: "/file" }).end();
    else if (request.url === "/file") response.end(binary, () => downloads++);
    else if (request.url === "/cut") response.destroy();
    else response.writeHead(404).end();
  });

  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  afterAll(() => void server.close());

  test("is downloaded once, and can be run", async () => {
    const cache = tempFolder();
    await downloadMicromamba(cache, { url: `${url}/release`, sha256 });
    const file = await downloadMicromamba(cache, { url: `${url}/release`, sha256 });
    expect(execFileSync(file, { encoding: "utf8" })).toBe("2.9.0\n");
    expect(downloads).toBe(1);
  });

  test.each([
    ["/release", "0".repeat(64), /expected checksum/],
    ["/gone", sha256, /status 404/],
    ["/cut", sha256, /other side closed/],
  ])("from %s is not kept where it is not the pinned file", async (path, sum, message) => {
    const cache = tempFolder();
    await expect(downloadMicromamba(cache, { url: url + path, sha256: sum })).rejects.toThrow(message);
    expect(readdirSync(cache)).toEqual([]);
  });
});

describe("system packages", () => {
  test("apt is asked only for those that are missing, and its failure is reported", async () => {
    const bin = tempFolder();
    writeFileSync(join(bin, "sudo"), '#!/bin/sh\nexec "$@"\n', { mode: 0o755 });
    writeFileSync(join(bin, "apt-get"), `#!/bin/sh\necho "$@" >> ${bin}/calls\nexit 100\n`, { mode: 0o755 });
    const env = { PATH: `${bin}:${BASE_ENV.PATH}` };
    await expect(installPackages(["bash", "deskhand-absent"], env)).rejects.toThrow(
      /apt did not install deskhand-absent\./,
    );
    expect(readFileSync(join(bin, "calls"), "utf8")).toMatch(
      /^update.*\ninstall [-a-z ]*recommends deskhand-absent /,
    );
  });

  test.each([
    ["offer it", "4:25.2 | http://mirror.test/debian SUITE/main amd64 Packages", true],
    ["do not offer it", "", false],
  ])(
    "where the backports %s, LibreOffice and their source are added or left alone",
    (_, offer, isOffered) => {
      const [bin, sources] = [tempFolder(), tempFolder()];
      const script = (name: string, body: string) =>
        writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
      script(
        "apt-get",
        `echo "$@" >> ${bin}/calls; case "$*" in *backports*) ;; indextargets*) echo http://mirror.test/debian/ ;; esac`,
      );
      script(
        "apt-cache",
        `. /etc/os-release; echo "${offer.replace("SUITE", "$VERSION_CODENAME-backports")}"`,
      );
      execFileSync("sh", ["sandbox-image/backports.sh"], {
        env: { PATH: `${bin}:${BASE_ENV.PATH}`, APT_SOURCES: sources },
      });
      expect(
        /^install .*--no-remove .*-backports libreoffice-calc/m.test(
          readFileSync(join(bin, "calls"), "utf8"),
        ),
      ).toBe(isOffered);
      const added = readdirSync(sources).map((name) => readFileSync(join(sources, name), "utf8"));
      expect(added.map((text) => /URIs: (.*)\nSuites: \w+-backports/.exec(text)?.[1])).toEqual(
        isOffered ? ["http://mirror.test/debian/"] : [],
      );
    },
  );

  test("without apt, the user is told what to install", async () => {
    const env = { PATH: tempFolder() };
    expect(missingPackages(["bubblewrap", "xkb-data"], env)).toEqual(["bubblewrap"]);
    await expect(installPackages(["bubblewrap", "xkb-data"], env)).rejects.toThrow(
      /equivalents.*bubblewrap xkb-data/,
    );
  });
});

test.each([
  [{ "kernel.apparmor_restrict_unprivileged_userns": "1" }, "kernel.apparmor_restrict_unprivileged_userns=0"],
  [
    { "kernel.unprivileged_userns_clone": "1", "user.max_user_namespaces": "0" },
    "user.max_user_namespaces=15000",
  ],
  [{}, "seccomp"],
])("a host with %j is told how to allow user namespaces", (values: Record<string, string>, advice) => {
  expect(namespaceAdvice((name) => values[name])).toContain(advice);
});

test("where user namespaces are forbidden, the demo says so once and starts nothing", async () => {
  const [bin, home] = [tempFolder(), tempFolder()];
  const refusal = "bwrap: setting up uid map: Permission denied";
  writeFileSync(join(bin, "bwrap"), `#!/bin/sh\necho "${refusal}" >&2\nexit 1\n`, { mode: 0o755 });
  const env = { ...BASE_ENV, DESKHAND_HOME: home, PATH: `${bin}:${BASE_ENV.PATH}` };
  const { code, stderr } = await deskhand(["demo"], env);
  expect(stderr).toMatch(
    /^error: No desktop can start\. This host forbids user namespaces[^\n]*uid map[^\n]*\n$/,
  );
  expect({ code, made: readdirSync(home) }).toEqual({ code: 1, made: [] });
});

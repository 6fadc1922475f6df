// Real remote desktops on loopback: xrdp with its Xorg, and TigerVNC. Each has a German keyboard, and runs one app.
import { execFileSync, spawn } from "node:child_process";
import { randomUUID, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { packageFile } from "../../settings/package.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";

export const PASSWORD = "Tr0ub4d&";

/** Without sesman, which would need a user of the machine, xrdp shows one display that is running already. */
const XRDP_INI = `[Globals]
port=unix://./mnt/server.sock
security_layer=negotiate
crypt_level=high
certificate=/mnt/cert.pem
key_file=/mnt/key.pem
autorun=desk
allow_channels=true
bitmap_cache=true
bitmap_compression=true
max_bpp=32
use_fastpath=both
[Logging]
LogFile=/mnt/xrdp.log
EnableSyslog=false
[Channels]
cliprdr=true
drdynvc=true
[desk]
name=desk
lib=libxup.so
username=ask
password=ask
ip=127.0.0.1
port=/run/xrdp/sockdir/xrdp_display_10
chansrvport=/run/xrdp/sockdir/xrdp_chansrv_socket_10
code=20
`;

/** Whichever layout a client asks for, it gets the German one, as in a session that a person has begun. */
const KEYBOARD_INI = `[default]
rdp_layouts=layouts
layouts_map=map
[layouts]
asked=0x00000409
[map]
asked=de
`;

const SERVERS = {
  rdp: `mkdir -p /run/xrdp/sockdir
    XRDP_SOCKET_PATH=/run/xrdp/sockdir XRDP_START_WIDTH=1280 XRDP_START_HEIGHT=800 \\
      /usr/lib/xorg/Xorg :10 -config xrdp/xorg.conf -noreset -nolisten tcp -logfile /mnt/xorg.log &
    until setxkbmap de; do sleep 0.1; done
    /usr/sbin/xrdp-chansrv &
    /usr/sbin/xrdp --nodaemon --config /mnt/xrdp.ini &`,
  vnc: `Xvnc :10 -geometry 1280x800 -depth 24 -noreset -nolisten tcp -rfbport -1 -rfbunixpath /mnt/server.sock \\
      -PasswordFile /mnt/passwd -UseBlacklist=0 &
    until setxkbmap de; do sleep 0.1; done`,
};

/** `command` runs in `folder`, which holds `files`. The server has no network, and is reached through `link`. */
export async function startServer(kind: "rdp" | "vnc", command: string, files: Record<string, string>) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries({
    ...files,
    "xrdp.ini": XRDP_INI,
    "keyboard.ini": KEYBOARD_INI,
  }))
    writeFileSync(join(folder, name), content);
  const run = (line: string, input = "") =>
    execFileSync("sh", ["-c", line], { cwd: folder, input, stdio: "pipe" });
  if (kind === "vnc") run("tigervncpasswd -f > passwd", PASSWORD);
  else run("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=erp -keyout key.pem -out cert.pem");

  const environment = {
    PATH: "/usr/bin:/bin",
    HOME: "/tmp",
    LANG: "C.UTF-8",
    DISPLAY: ":10",
    XDG_CONFIG_HOME: "/run/config",
    GSETTINGS_BACKEND: "keyfile",
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    NO_AT_BRIDGE: "1",
  };
  const script = `exec > /mnt/server.log 2>&1; ${SERVERS[kind]}
    openbox --sm-disable --startup "touch /tmp/ready" &
    until [ -e /tmp/ready ]; do sleep 0.1; done
    ${command} &
    until xdotool getactivewindow; do sleep 0.1; done; touch /mnt/ready
    while read -r job; do timeout 60 sh "$job" < /dev/null; touch "$job.done"; done`;
  const isolation = [
    "--unshare-all --unshare-user --uid 0 --gid 0 --die-with-parent --ro-bind / / --dev /dev --proc /proc".split(
      " ",
    ),
    ["--tmpfs", "/run", "--tmpfs", "/var/lib/xkb", "--bind", folder, "/mnt", "--chdir", "/mnt"],
    ["--ro-bind", join(folder, "keyboard.ini"), "/etc/xrdp/xrdp_keyboard.ini"],
    ["--ro-bind", packageFile("sandbox-image/settings/config"), "/run/config", "--tmpfs", "/tmp"],
  ];
  const child = spawn("bwrap", [...isolation.flat(), "sh", "-c", script], {
    env: environment,
    stdio: ["pipe", "inherit", "inherit"],
  });
  await eventually(() => {
    if (!["ready", "server.sock"].every((name) => existsSync(join(folder, name))))
      throw new Error(readFileSync(join(folder, "server.log"), "utf8"));
  });
  const link = await startLink(join(folder, "server.sock"));
  const address = `127.0.0.1:${link.port}`;
  const fingerprint = () => new X509Certificate(readFileSync(join(folder, "cert.pem"))).fingerprint256;
  return {
    link,
    folder,
    /** Its line in DESKHAND_APPS. */
    entry:
      kind === "vnc"
        ? { vnc: address, password: "remote" }
        : { rdp: address, user: "clerk", password: "remote", fingerprint: fingerprint() },
    read: (name: string) => readFileSync(join(folder, name), "utf8"),
    /** Runs a script at the server's own keyboard. */
    async run(script: string) {
      const job = `job-${randomUUID()}`;
      writeFileSync(join(folder, job), script);
      child.stdin.write(`${job}\n`);
      await eventually(() => readFileSync(join(folder, `${job}.done`)), 70_000);
    },
    close() {
      link.close();
      child.kill("SIGKILL");
    },
  };
}
export type Server = Awaited<ReturnType<typeof startServer>>;

/** The network between a worker and a server, which can be cut or frozen. New connections still work afterwards. */
async function startLink(path: string) {
  const open = new Set<Socket>();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect(path);
    link.connections++;
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      open.add(from);
      from.on("data", (chunk) => frozen.has(from) || to.write(chunk));
      from.on("error", () => {}).on("close", () => open.delete(from) && to.destroy());
    }
  });
  const frozen = new WeakSet<Socket>();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const link = {
    port: (server.address() as AddressInfo).port,
    connections: 0,
    isConnected: () => open.size > 0,
    cut: () => open.forEach((socket) => socket.destroy()),
    freeze: () => open.forEach((socket) => frozen.add(socket)),
    close() {
      server.close();
      link.cut();
    },
  };
  return link;
}

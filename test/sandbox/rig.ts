import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "@jest/globals";
import { fileNameFor } from "../../sandbox/disk.js";
import { folderAt } from "../../sandbox/folder.js";
import { createHost } from "../../sandbox/host.js";
import { livePid } from "../../sandbox/processes.js";
import type { HostOptions, Setup } from "../../sandbox/sandbox.js";
import type { Action } from "../../task/action.js";
import { InputError } from "../../task/errors.js";
import type { Secret } from "../../task/secret.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";
import { processesIn } from "../support/victims.js";

export { bash, key, open, type } from "../executor/desk.js";
export { eventually, processesIn };

export const SETUP: Setup = {
  owner: "task-1",
  display: { width: 800, height: 600 },
  allow: [],
  hold: [],
  secrets: [],
};

export const file = (path: string, content = "") => ({ path, read: async () => Buffer.from(content) });

/** A host in a home of its own, and ways to watch its sandboxes from outside. */
export function createRig({ known = [], ...options }: Partial<HostOptions> & { known?: Secret[] } = {}) {
  const home = options.home ?? tempFolder();
  const host = createHost({
    capacity: 8,
    ownPorts: () => [],
    secrets: async (names) =>
      names.map((name) => {
        const secret = known.find((each) => each.name === name);
        if (!secret) throw new InputError(`There is no secret "${name}".`);
        return secret;
      }),
    ...options,
    home,
  });
  const folderOf = (name: string) => folderAt(join(home, "sandboxes", fileNameFor(name)));
  let calls = 0;

  async function start(name: string, setup: Partial<Setup> = {}, files: ReturnType<typeof file>[] = []) {
    const sandbox = await host.open(name, { ...SETUP, ...setup }, files);
    const folder = folderOf(name);
    const run = (action: Action, key = `call-${calls++}`, epoch = 0) => sandbox.run({ key, epoch, action });
    return {
      sandbox,
      folder,
      run,
      /** Runs actions as a batch does, and returns the last one's text. */
      async act(...actions: Action[]) {
        let said = "";
        for (const action of actions) {
          const outcome = await run(action);
          if (outcome.kind !== "done" || outcome.failed) throw new Error(JSON.stringify(outcome));
          said = outcome.text;
        }
        return said;
      },
      untilTitle: (title: RegExp) =>
        eventually(async () => expect((await sandbox.focus()).window.title).toMatch(title)),
      read: (path: string) => readFileSync(join(folder.work, path), "utf8"),
      killGuard: () => process.kill(livePid(folder.guardProcess)!, "SIGKILL"),
      processes: () => processesIn(folder.path),
    };
  }

  return {
    host,
    home,
    start,
    folderOf,
    folders: () => readdirSync(join(home, "sandboxes")),
    closeAll: async () => {
      await Promise.all((await host.list()).map(({ name }) => host.close(name)));
    },
  };
}
export type Rig = ReturnType<typeof createRig>;
export type Desk = Awaited<ReturnType<Rig["start"]>>;

/** A worker's stand-in: a process that runs `script` with a built `host` and a `setup` in scope. */
export function runWorker(home: string, script: string, options: Partial<HostOptions> = {}) {
  return spawn(
    process.execPath,
    ["--input-type=module", "--eval", workerSource(process.cwd(), home, script, options)],
    {
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
}

export function workerSource(root: string, home: string, script: string, options: Partial<HostOptions> = {}) {
  return `
    const { createHost } = await import(${JSON.stringify(join(root, "dist/sandbox/host.js"))});
    const options = ${JSON.stringify({ home, capacity: 8, ...options })};
    const host = createHost({ ...options, secrets: async () => [], ownPorts: () => [] });
    const setup = ${JSON.stringify(SETUP)};
    ${script}`;
}

const LOGIN = `<!doctype html><title>Login</title>
<form method=post action=/login><input name=user autofocus><input name=password type=password><input name=code>
<button>Go</button></form>
<script>
  oninput = (event) => event.target.name === "user" && (document.title = "Login " + event.target.value);
  for (const type of ["keydown", "keyup"])
    addEventListener(type, (event) => event.key === "Shift" && fetch("/event?" + type));
</script>`;

/** The two ways in which pages show a password: F2 changes the field, and F4 puts another in its place. */
const REVEALING = `<!doctype html><title>Hidden</title>
<style>input { caret-color: transparent; outline: 0; font: 30px monospace; -webkit-text-security: none }</style>
<input type=password autofocus spellcheck=false>
<script>
  onkeydown = ({ key, target }) => {
    if (key === "F2") Object.assign(target, { type: "text", style: "" });
    else if (key === "F4") {
      target.replaceWith(Object.assign(document.createElement("input"), { value: target.value, spellcheck: false }));
      document.querySelector("input").focus();
    } else return;
    requestAnimationFrame(() => (document.title = key));
  };
</script>`;

/** A login form on loopback, which records what reaches it and sets a cookie. */
export async function startSite() {
  const posts: Record<string, string>[] = [];
  const events: string[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const [path, query = ""] = request.url!.split("?");
      response.setHeader("content-type", "text/html; charset=utf-8");
      if (path === "/event") events.push(query);
      if (path === "/set") response.setHeader("set-cookie", `who=${query}; Max-Age=3600`);
      if (path === "/login") posts.push(Object.fromEntries(new URLSearchParams(body)));
      if (path === "/basic") {
        const given = Buffer.from(request.headers.authorization?.slice(6) ?? "", "base64").toString();
        if (given) posts.push({ basic: given });
        else response.writeHead(401, { "www-authenticate": 'Basic realm="ERP"' });
      }
      const pages = {
        "/": LOGIN,
        "/revealing": REVEALING,
        "/who": request.headers.cookie ?? "nobody",
        "/login": `<title>${body}</title>`,
        "/shown": `<input type=search value="S"><table><tr><th>S<th>b<tr><td>S<td>b</table>`.replaceAll(
          "S",
          posts.at(-1)?.password ?? "",
        ),
        "/last": JSON.stringify(posts.at(-1)),
      };
      response.end(pages[path!] ?? "");
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as { port: number };
  const host = `127.0.0.1:${port}`;
  return {
    host,
    port,
    url: `http://${host}`,
    posts,
    events,
    close: () => server.close().closeAllConnections(),
  };
}
export type Site = Awaited<ReturnType<typeof startSite>>;

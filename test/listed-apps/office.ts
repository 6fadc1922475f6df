import { createHost } from "../../sandbox/host.js";
import { readApps } from "../../settings/apps.js";
import type { Action } from "../../task/action.js";
import { fileOf } from "../batch/office.js";
import { tempFolder } from "../support/services.js";
import { BOOKS, TO_THE_LIST, transactionsIn } from "./homebank.js";
import { PASSWORD, startServer } from "./servers.js";

export const SECRETS = { remote: { value: PASSWORD, host: "127.0.0.1" } };

export const appsFile = (entries: object) => fileOf("apps.json", JSON.stringify(entries));

/** A sandbox with its guard and these entries of DESKHAND_APPS, worked without a task. */
export async function openWith(entries: object, { password = PASSWORD, files = {} } = {}) {
  const secrets = async (names: string[]) =>
    names.map((name) => ({ name, value: password, hosts: [], totp: false }));
  const host = createHost({
    home: tempFolder(),
    capacity: 2,
    firstLeaseMs: 600_000,
    ownPorts: () => [],
    secrets,
  });
  const display = { width: 1280, height: 800 };
  const setup = {
    owner: "test",
    display,
    allow: [],
    hold: [],
    secrets: [],
    apps: readApps(appsFile(entries)),
  };
  const work = Object.entries<string>(files).map(([path, text]) => ({
    path,
    read: async () => Buffer.from(text),
  }));
  const sandbox = await host.open("desk", setup, work);
  let calls = 0;
  async function run(action: Action) {
    const outcome = await sandbox.run({ key: `call-${calls++}`, epoch: 0, action });
    if (outcome.kind !== "done") throw new Error(`The call is ${outcome.kind}.`);
    return outcome;
  }
  /** Returns the last action's text. */
  async function act(...actions: Action[]) {
    let said = "";
    for (const action of actions) {
      const { failed, text } = await run(action);
      if (failed) throw new Error(text);
      said = text;
    }
    return said;
  }
  return { host, setup, sandbox, run, act, close: () => host.close("desk") };
}

/** HomeBank on a remote desktop, where a clerk has opened the account's list for the routine. */
export async function startRemoteBooks(kind: "rdp" | "vnc") {
  const server = await startServer(kind, "homebank books.xhb", { "books.xhb": BOOKS });
  const inWindow = (title: string) =>
    `xdotool windowactivate --sync $(xdotool search --sync --onlyvisible --name '${title}')`;
  await server.run(`${inWindow("Office - HomeBank")}
    until xdotool search --onlyvisible --name '^Bank - HomeBank'; do
      xdotool ${TO_THE_LIST.map(({ coordinate }) => `mousemove ${coordinate.join(" ")} click 1 sleep 0.5`).join(" ")}
    done`);
  return {
    ...server,
    /** The clerk closes what is open, and has HomeBank write its file. */
    async saved() {
      await server.run(`touch before; until [ books.xhb -nt before ]; do
        xdotool key Escape sleep 0.3; ${inWindow("Office - HomeBank")}; xdotool mousemove 147 65 click 1 sleep 0.5
      done; ${inWindow("^Bank - HomeBank")}`);
      return transactionsIn(server.read("books.xhb"));
    },
  };
}

import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import { verifyExport } from "../../client/verify.js";
import { bash, finish, inOrder } from "../../demo/scripted-model/index.js";
import { hashOf } from "../../store/blobs.js";
import { SMALL_BYTES } from "../../store/spool.js";
import { serveConsole } from "../console/console.js";
import { tempFolder } from "../support/services.js";
import { useOffice } from "./office.js";

const office = useOffice();

test("a file that is too large for memory goes in through the console, is changed in the desktop, and comes out by every way", async () => {
  const given = randomBytes(3 * SMALL_BYTES);
  const hash = hashOf(Buffer.concat([given, Buffer.from("signed\n")]));
  office.rig.play(inOrder([bash("echo signed >> scan.pdf"), finish()]));
  const served = await serveConsole(office.rig.env);
  const ask = (path: string, init = {}) =>
    fetch(`${served.origin}/api/tasks${path}`, {
      headers: { authorization: `Bearer ${served.token}` },
      ...init,
    });
  const send = (name: string) => {
    const body = new FormData();
    body.append("files", new Blob([given]), name);
    body.set("taskFile", "goal: Sign it.\ntools: bash\ndisplay: 640x480");
    return ask("", { method: "POST", body });
  };
  try {
    expect(await (await send("../scan.pdf")).json()).toEqual({
      error: expect.stringContaining("plain name"),
    });
    const task = office.rig.deskhand.task((await (await send("scan.pdf")).json()).id);
    expect(await task.wait()).toMatchObject({ state: "succeeded", files: ["scan.pdf"] });

    const [out, exported] = [tempFolder(), tempFolder()];
    await task.download(out);
    await task.export(exported);
    const path = `/${task.id}/files/${hash}/scan.pdf`;
    const copies = [
      readFileSync(join(out, "scan.pdf")),
      readFileSync(join(exported, "files/scan.pdf")),
      await task.file({ hash }),
      await buffer((await task.openFile({ hash })).stream),
      Buffer.from(await (await ask(path)).arrayBuffer()),
    ];
    expect(copies.map((copy) => hashOf(copy))).toEqual(copies.map(() => hash));
    expect(readdirSync(out)).toEqual(["scan.pdf"]);
    expect((await verifyExport(exported)).problems).toEqual([]);
    expect((await ask(path, { method: "HEAD" })).headers.get("content-length")).toBe(
      String(given.length + 7),
    );
  } finally {
    await served.close();
  }
});

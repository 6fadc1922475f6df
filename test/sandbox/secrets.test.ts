import { readdirSync, readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, jest, test } from "@jest/globals";
import fc from "fast-check";
import { TOTP } from "otpauth";
import { typeWithSecrets, whyNotTypable } from "../../sandbox/guard/secrets.js";
import { freshCode, parseTotp } from "../../sandbox/guard/totp.js";
import type { Focus } from "../../sandbox-image/protocol.js";
import type { Secret } from "../../task/secret.js";
import { tempFolder } from "../support/services.js";
import {
  bash,
  createRig,
  type Desk,
  eventually,
  key,
  open,
  type Rig,
  type Site,
  startSite,
  type,
} from "./rig.js";

const MARK = "märked &pass/wörd";
/** The seed of RFC 6238's examples. */
const SEED = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";
const secret = (more: Partial<Secret>): Secret => ({
  name: "password",
  value: MARK,
  hosts: [],
  totp: false,
  ...more,
});

describe("on a real desktop", () => {
  let site: Site;
  let rig: Rig;
  let desk: Desk;
  const refusal = (why: string) => ({ kind: "done", failed: true, text: expect.stringContaining(why) });

  async function submit() {
    const before = site.posts.length;
    await desk.act(key("Return"));
    await eventually(() => expect(site.posts).toHaveLength(before + 1));
    return site.posts.at(-1)!;
  }
  async function showLogin() {
    await desk.act(open(site.url));
    await desk.untilTitle(/^Login/);
  }

  beforeAll(async () => {
    site = await startSite();
    const known = [
      secret({ hosts: [site.host] }),
      // A long period, so that the test seldom has to wait for the next code.
      secret({
        name: "otp",
        value: `otpauth://totp/x?secret=${SEED}&period=3600`,
        hosts: [site.host],
        totp: true,
      }),
      secret({ name: "other", value: "other-mark", hosts: ["127.0.0.1:1"] }),
      secret({ name: "note", value: "note-mark", app: "editor" }),
      secret({ name: "workbook", value: "open sesame", app: "calc" }),
      secret({ name: "letter", value: "letter-mark", app: "writer" }),
    ];
    rig = createRig({ known });
    desk = await rig.start("secrets", { allow: [site.host], secrets: known.map(({ name }) => name) });
  });
  afterAll(async () => {
    await rig.closeAll();
    site.close();
  });

  test("nothing of a secret is typed into a plain field, another origin or another app", async () => {
    await showLogin();
    expect(await desk.run(type("{{secret:password}}"))).toEqual(refusal("no password field"));
    expect(await desk.run(type("x{{secret:pasword}}"))).toEqual(refusal("This task has: password, otp"));
    expect(await desk.run(type("\t{{secret:other}}"))).toEqual(refusal(`the keyboard is in ${site.url}`));
    expect(await desk.run(type("{{secret:note}}"))).toEqual(refusal("only for the app editor"));
    expect(await desk.run(type("\t{{secret:password}}after"))).toEqual(refusal("Only the text before it"));
    expect(await submit()).toEqual({ user: "", password: "", code: "" });
  });

  test("a login gets the password and a valid code, also from a guard that was restarted", async () => {
    await showLogin();
    desk.killGuard();
    await desk.act(type("clerk\t{{secret:password}}\t{{secret:otp}}"));
    const { code, ...rest } = await submit();
    expect(rest).toEqual({ user: "clerk", password: MARK });
    expect(new TOTP({ secret: SEED, period: 3600 }).validate({ token: code! })).not.toBeNull();
  });

  test("a secret that a page gives back is masked in titles and fetched bodies", async () => {
    await desk.untilTitle(/password=\{\{secret:password\}\}&/);
    expect((await desk.sandbox.look("glance")).window.title).toContain("{{secret:password}}");
    expect((await desk.sandbox.fetch(`${site.url}/last`)).body).toContain('"{{secret:password}}"');
    const { page } = await desk.sandbox.fetch(`${site.url}/shown`);
    const masked = "{{secret:password}}";
    expect(page?.searches).toEqual([masked]);
    expect(page?.records[1]?.values[0]).toEqual({ text: masked, name: masked });
  });

  test("a password that its page is asked to show stays dots, also when a part of it is copied", async () => {
    await desk.act(open(`${site.url}/revealing`));
    await desk.untilTitle(/^Hidden/);
    await desk.act(type("{{secret:password}}"));
    for (const way of ["F2", "F4"]) {
      await desk.act(key(way));
      await desk.untilTitle(new RegExp(`^${way}`));
      await desk.act(key("Home"), key("Right"), key("shift+End"));
      expect(await desk.act(key("ctrl+c"))).toMatch(/\n•+$/);
    }
  });

  test("Basic authentication gets its host's password, and only in the prompt's password field", async () => {
    await desk.act(open(`${site.url}/basic`));
    expect(await desk.run(type("clerk{{secret:password}}"))).toEqual(refusal("no password field"));
    expect(await desk.run(type("\t{{secret:other}}"))).toEqual(refusal(`the keyboard is in ${site.url}`));
    await desk.act(type("{{secret:password}}"));
    expect(await submit()).toEqual({ basic: `clerk:${MARK}` });
  });

  test("no secret is on the host's disk, or in an argument or a variable", () => {
    const files = readdirSync(rig.home, { recursive: true, encoding: "utf8" }).map((path) =>
      join(rig.home, path),
    );
    const ours = desk.processes().filter(({ inside }) => !inside);
    const places = [
      ...files.filter((path) => statSync(path).isFile()),
      ...ours.flatMap(({ pid }) => [`/proc/${pid}/cmdline`, `/proc/${pid}/environ`]),
    ];
    expect(places.filter((path) => path.includes("journal")).length).toBeGreaterThan(5);
    expect(places.filter((path) => [MARK, SEED].some((value) => readFileSync(path).includes(value)))).toEqual(
      [],
    );
  });

  test("a secret is typed into its app, and masked in what tools and checks say", async () => {
    await desk.act(bash("touch note.txt"), open("note.txt"), type("{{secret:note}}"), key("ctrl+s"));
    await eventually(() => expect(desk.read("note.txt")).toBe("note-mark"));
    expect(await desk.act({ action: "edit", edit: { command: "view", path: "note.txt" } })).toContain(
      "{{secret:note}}",
    );
    const { output } = await desk.sandbox.check("head -c 3000000 /dev/zero | tr '\\0' x; cat note.txt", {});
    expect(output).toMatch(/^…x{7985}\{\{secret:note\}\}$/);
  });

  test("an editor's lock files and unfinished downloads are not work", async () => {
    await desk.act(
      bash("touch '.~lock.a.xlsx#' 'Unconfirmed 1.crdownload' .org.chromium.Chromium.aB3 lu12ab.tmp"),
    );
    expect(await desk.sandbox.work()).toMatchObject({ files: [{ path: "note.txt" }], skipped: [] });
  });

  test("a workbook's password dialog takes a secret of Calc, and of no other app", async () => {
    await desk.sandbox.place([{ path: "locked.xlsx", read: () => readFile("test/sandbox/locked.xlsx") }]);
    await desk.act(open("locked.xlsx"));
    expect(await desk.run(type("{{secret:letter}}"))).toEqual(refusal("only for the app writer"));
    await desk.act(type("{{secret:workbook}}\n"));
    await desk.untilTitle(/^locked.xlsx - LibreOffice Calc/);
  });
});

describe("where a secret may go", () => {
  const at = (origin: string | undefined, field: Focus["field"], title = ""): Focus => ({
    window: { app: "browser", title },
    pointer: [0, 0],
    origin,
    field,
  });
  const bound = secret({ hosts: ["erp.example.com"] });

  test.each(["https://erp.example.com.evil.test", "https://example.com", "null", "file://", undefined])(
    "not to the origin %s, whatever the title says",
    (origin) => {
      expect(whyNotTypable(bound, at(origin, "password", "https://erp.example.com"))).toContain(
        "only for erp.example.com",
      );
    },
  );

  test("for any text and any moves of the focus, a value is typed only straight after a look that allows it", async () => {
    const piece = fc.oneof(fc.constant("{{secret:password}}"), fc.string({ maxLength: 3 }));
    const fields = fc.infiniteStream(fc.constantFrom("password", "text", "none"));
    await fc.assert(
      fc.asyncProperty(fc.array(piece), fields, async (pieces, moves) => {
        const seen: string[] = [];
        const { failed } = await typeWithSecrets(
          {
            focus: async () => {
              const field = moves.next().value;
              seen.push(`<${field}>`);
              return at("https://erp.example.com", field);
            },
            perform: async (action) => {
              seen.push((action as { text: string }).text);
              return { failed: false, text: "" };
            },
          },
          [bound],
          pieces.join(""),
          "unused",
        );
        const typed = seen.join("").replaceAll(`<password>${MARK}`, "{{secret:password}}");
        expect(pieces.join("").startsWith(typed.replace(/<(text|none)>$/, ""))).toBe(true);
        expect(failed).toBe(typed !== pieces.join(""));
      }),
      { seed: 1 },
    );
  });

  test.each([
    [{ value: `${MARK}\n` }, "line break"],
    [{ value: "marked 0189", totp: true }, "not a TOTP seed"],
    [{ value: `otpauth://hotp/x?secret=${SEED}&counter=1`, totp: true }, "not a TOTP seed"],
    [{ app: "excel" }, "name one of browser, calc"],
  ])("%j is refused before a sandbox starts, without being quoted", async (wrong, why) => {
    const bad = secret(wrong);
    const error = await createRig({ known: [bad] })
      .start("bad", { secrets: ["password"] })
      .catch(String);
    expect(error).toMatch(new RegExp(`^InputError: .*${why}`));
    expect(error).not.toContain(bad.value.trim());
  });
});

describe("a TOTP", () => {
  afterEach(() => void jest.restoreAllMocks());

  test.each([
    SEED,
    "gezd gnbv gy3t qojq-gezd gnbv gy3t qojq ==\n",
    ` otpauth://totp/ERP:clerk?secret=${SEED}&issuer=ERP`,
  ])("written %j gives the code of RFC 6238", async (seed) => {
    jest.spyOn(Date, "now").mockReturnValue(1_234_567_890_000);
    expect(await freshCode(parseTotp(seed)!, tempFolder())).toBe("005924");
  });

  test("that is about to expire gives way to the next", async () => {
    jest.spyOn(Date, "now").mockReturnValue(1_111_111_109_950);
    expect(await freshCode(parseTotp(SEED)!, tempFolder())).toBe("050471");
  });

  test("is given once on a host, however many desktops ask for it at a time", async () => {
    const [totp, used] = [parseTotp(`otpauth://totp/x?secret=${SEED}&period=1`)!, tempFolder()];
    const timestamp = Date.now();
    const asking = [1, 2, 3].map(async () =>
      totp.validate({ token: await freshCode(totp, used), window: 60, timestamp }),
    );
    const periods = await Promise.all(asking);
    expect(periods).not.toContain(null);
    expect(new Set(periods).size).toBe(3);
  });
});

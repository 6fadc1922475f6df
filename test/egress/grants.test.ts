import { once } from "node:events";
import { describe, expect, test } from "@jest/globals";
import { startProxy, startSite } from "./rig.js";

const JSON_BODY = { headers: { "content-type": "application/json" } };
const call = (method: string) => JSON.stringify({ id: 1, method, params: [] });

async function start(options = (_host: string) => ({})) {
  const site = await startSite();
  const proxy = await startProxy({ hold: "writes", ...options(site.host) });
  let heldSoFar = 0;
  /** Whether a request reaches the site without a person. */
  async function passes(path: string, body: string, more?: object) {
    const answer = await Promise.race([proxy.post(site.url + path, body, more), proxy.held(heldSoFar + 1)]);
    if (Array.isArray(answer)) heldSoFar++;
    return answer.text === "saved";
  }
  return { site, proxy, passes };
}

const grantFor = (number: string, by: string, saves = []) => ({
  row: `row-${number}`,
  part: "Enter",
  number: 0,
  by,
  approval: "a",
  saves,
  values: [{ name: "number", type: "text", texts: [number], of: "row" }],
});

describe("a routine's save", () => {
  async function approved() {
    const started = await start();
    const { proxy, passes } = started;
    proxy.noteInput("routine_opens");
    proxy.grants.set(grantFor("A-16", "person"));
    expect(await passes("/invoices", "number=A-16")).toBe(true);
    const saves = [proxy.grants.passed("row-A-16").writes.map(({ sample }) => sample)];
    return { ...started, grant: grantFor("A-17", "routine", saves) };
  }

  test("passes once, however often it is granted", async () => {
    const { proxy, passes, grant } = await approved();
    expect(await passes("/invoices", "number=A-16")).toBe(false);
    proxy.grants.set(grant);
    expect([await passes("/delete", "number=A-17"), await passes("/invoices", "number=A-17")]).toEqual([
      false,
      true,
    ]);
    proxy.grants.set({ ...grant, by: "model" });
    expect(await passes("/invoices", "number=A-17")).toBe(false);
  });

  test("is held after any input but the routine's, until that opens a page again", async () => {
    const { proxy, passes, grant } = await approved();
    proxy.grants.set(grant);
    for (const input of ["other", "routine"]) proxy.noteInput(input);
    expect(await passes("/invoices", "number=A-17")).toBe(false);
    const [{ id, why }] = proxy.traffic().held;
    expect(why).toContain("given input");
    await proxy.decide(id, false);
    proxy.noteInput("routine_opens");
    expect(await passes("/invoices", "number=A-17")).toBe(true);
  });

  test("is used up when a person approves it", async () => {
    const { proxy, passes, grant } = await approved();
    proxy.grants.set(grant);
    await passes("/invoices", "number=A-18");
    await proxy.decide(proxy.traffic().held[0].id, true);
    expect(await passes("/invoices", "number=A-17")).toBe(false);
  });

  test("outlasts a restart and a server that is down, and stays used after another", async () => {
    const { site, proxy, grant } = await approved();
    const restart = (old) => old.close().then(() => startProxy({ hold: "writes", home: old.home }));
    const url = `${site.url}/invoices`;
    proxy.grants.set(grant);
    site.server.close();
    expect((await proxy.post(url)).status).toBe(502);
    await once(site.server.listen(site.port, "127.0.0.1"), "listening");

    const second = await restart(proxy);
    expect((await second.post(url)).text).toBe("saved");
    const third = await restart(second);
    expect(await Promise.race([third.post(url), third.held()])).toHaveLength(1);
  });
});

test("an exception covers only what plainly fits it", async () => {
  const { passes } = await start((host) => ({
    except: [`POST ${host}/db/ method=*.read`, `${host}/search*`],
  }));
  const batch = (...methods: string[]) => `[${methods.map(call).join()}]`;
  const fitting = [
    ["/db/", call("a.read"), JSON_BODY],
    ["/db/", batch("a.read", "b.read"), JSON_BODY],
    ["/search/all", "q=1"],
  ];
  const others = [
    ["/db/", call("a.write"), JSON_BODY],
    ["/db/", batch("a.read", "a.write"), JSON_BODY],
    ["/db/", '{"method":"a.read","method":"a.write"}', JSON_BODY],
    ["/db/?method=a.read", call("a.write"), JSON_BODY],
    ["/db/?method=a.read", "<call>a.write</call>", { headers: { "content-type": "text/xml" } }],
    ["/search/../invoices", "q=1"],
    ["/search/%2e%2e/invoices", "q=1"],
    ["/search", "_method=DELETE"],
  ];
  for (const request of [...fitting, ...others])
    expect([request, await passes(...request)]).toEqual([request, fitting.includes(request)]);
});

test("a rule on a field holds only requests that may have it", async () => {
  const { passes } = await start((host) => ({ hold: [`POST ${host}/db/ method=*.create`] }));
  expect(await passes("/db/", call("a.read"), JSON_BODY)).toBe(true);
  expect(await passes("/db/", call("a.create"), JSON_BODY)).toBe(false);
  expect(await passes("/db/", "method=a.read&method=a.create")).toBe(false);
  expect(await passes("/db/", "<call/>", { headers: { "content-type": "text/xml" } })).toBe(false);
});

test("to allow one reading call for good lets all through, those that wait too, and no other call", async () => {
  const { site, proxy, passes } = await start();
  for (const method of ["a.read", "b.search", "a.create"]) await passes("/db/", call(method), JSON_BODY);
  const [{ id, allowance }, , write] = proxy.traffic().held;
  expect([allowance.description, write.allowance]).toEqual([
    expect.stringContaining("reading verb"),
    undefined,
  ]);
  expect(await proxy.allowAlways(id, allowance.id)).toEqual({ fate: "allowed" });
  expect([proxy.traffic().held.length, await passes("/db/", call("c.default_get"), JSON_BODY)]).toEqual([
    1,
    true,
  ]);
  expect(site.requests.map(({ body }) => String(JSON.parse(body).method)).sort()).toEqual([
    "a.read",
    "b.search",
    "c.default_get",
  ]);
  proxy.grants.setAlways([]);
  expect(await passes("/db/", call("d.read"), JSON_BODY)).toBe(false);
});

test("a form under another type is shown by its labels, with the chosen option in place of its id", async () => {
  const form = {
    fields: [
      { name: "supplier_id", label: "Supplier", shown: "Acme", sent: "7" },
      { name: "amt", label: "Amount", shown: "80.00" },
    ],
    control: { label: "Add" },
  };
  const { proxy, passes } = await start(() => ({ lastForm: async () => form }));
  await passes("/invoices", "supplier_id=7&amt=8000&token=x", {
    headers: { "content-type": "application/octet-stream" },
  });
  expect(proxy.traffic().held).toMatchObject([
    {
      control: { label: "Add" },
      labelled: [
        { name: "Supplier", value: "Acme" },
        { name: "Amount", value: "8000" },
      ],
    },
  ]);
});

// A small app with the habits of real ones: a sign-in page that answers 200 in place of any page, a dropdown that
// posts ids, a list in pages under a filter of all suppliers, and switches for the ways in which it can let a row down.
import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { html } from "hono/html";
import { serveOnLoopback } from "../../demo/loopback.js";
import { uniqueName } from "../batch/office.js";

export const PASSWORD = "open sesame";
const SUPPLIERS = ["Acme", "Delta Telecom", "Fjord Software"];
const PAGE_ROWS = 5;

export interface Entry {
  number: string;
  supplier: string;
  amount: string;
  /** When it begins to show. */
  from?: number;
  posted?: boolean;
}

export async function startLedger({ login = "none" }: { login?: "none" | "cookie" | "storage" } = {}) {
  const entries: Entry[] = [];
  const posts: string[] = [];
  const sessions = new Set<string>();
  const switches = {
    lagMs: 0,
    savesTwice: false,
    saveLabel: "Save",
    /** A notice covers each new form until it is dismissed. */
    notice: false,
    /** The form gives its redraw up after this long. */
    redrawMs: 600_000,
    /** The amount comes first in the form. */
    isRearranged: false,
    /** Is asked for each request, and may answer it with a status or hold it up. */
    before: (_method: string, _url: URL): number | Promise<unknown> | undefined | void => undefined,
    /** Is awaited between storing an entry and answering. */
    saved: (_entry: Entry): unknown => undefined,
  };
  const shown = () => entries.filter(({ from = 0 }) => from <= Date.now());

  const signInForm = `<form method="post" action="/login">
    <label>User <input name="user" autofocus></label> <label>Password <input name="password" type="password"></label>
    <button>Sign in</button></form>`;
  const options = SUPPLIERS.map((name, id) => html`<option value="${id}">${name}</option>`);

  const form = (error?: string) => html`${error && html`<p class="error">${error}</p>`}
    ${switches.notice && html`<div role="dialog" style="position: fixed; inset: 0; background: white; z-index: 1">The books close on Friday. <button onclick="this.parentNode.remove()">Got it</button></div>`}
    <form method="post" action="/entries" style="display: flex; flex-direction: ${switches.isRearranged ? "column-reverse" : "column"}">
      <label>Number <input name="number" autofocus></label>
      <label for="s">Supplier</label> <select id="s" name="supplier" onchange="fetch('/redraw', { method: 'POST', signal: AbortSignal.timeout(${switches.redrawMs}) })">${options}</select>
      <label>Amount <input name="amount" onchange="this.value = Number(this.value).toFixed(2)"></label>
      <button>${switches.saveLabel}</button>
      <details><summary>More</summary><label>Pay to <input name="payee"></label></details>
    </form>
    <form method="post" action="/delete"><button>Delete all</button></form>`;

  function list({ searchParams }: URL) {
    const page = Number(searchParams.get("page") ?? 1);
    const all = shown().filter(({ number }) => number.includes(searchParams.get("q") ?? ""));
    const cells = ({ number, supplier, amount }: Entry) =>
      [entries.findIndex((entry) => entry.number === number) + 1, number, supplier, amount].map(
        (cell) => html`<td>${cell}</td>`,
      );
    searchParams.set("page", String(page + 1));
    return html`<form><select>${options}</select></form>
      <table><tr><th>Id</th><th>Number</th><th>Supplier</th><th>Amount</th></tr>
      ${all.slice((page - 1) * PAGE_ROWS, page * PAGE_ROWS).map((entry) => html`<tr>${cells(entry)}</tr>`)}</table>
      ${all.length > page * PAGE_ROWS && html`<a href="?${searchParams.toString()}">Next »</a>`}`;
  }

  async function route(method: string, url: URL, fields: URLSearchParams) {
    const entry = shown().find(({ number }) => number === url.pathname.split("/")[2]);
    switch (`${method} ${url.pathname.replace(/(?<=^\/entries\/).+/, "N")}`) {
      case "GET /new":
        return form();
      case "GET /entries":
        return list(url);
      case "GET /entries/N":
        return (
          entry &&
          html`<dl><dt>Number</dt><dd>${entry.number}</dd><dt>Supplier</dt><dd>${entry.supplier}</dd><dt>Amount</dt><dd>${entry.amount}</dd></dl>
            <label>State <input disabled value="${entry.posted ? "Posted" : "Draft"}"></label>
            <form method="post"><button>Post</button></form>`
        );
      case "POST /entries/N":
        if (entry!.amount === "13.00" && !entry!.from)
          return html`<p role="alert">The period is closed, so this cannot be posted.</p>`;
        entry!.posted = true;
        return html`<p role="alert">Posted.</p>`;
      case "POST /delete":
        entries.length = 0;
        return html`Deleted.`;
      case "POST /entries": {
        const saved = {
          number: fields.get("number")!,
          supplier: SUPPLIERS[Number(fields.get("supplier"))]!,
          amount: fields.get("amount")!,
        };
        if (Number(saved.amount) < 0) return form("The amount is negative.");
        const from = switches.lagMs ? Date.now() + switches.lagMs : undefined;
        entries.push({ ...saved, from }, ...(switches.savesTwice ? [saved] : []));
        await switches.saved(saved);
        return html`<p role="alert">Saved.</p>`;
      }
      default:
        return html`<h1>Ledger</h1>`;
    }
  }

  async function answer(request, response) {
    const url = new URL(request.url, "http://ledger");
    const fields = new URLSearchParams(await text(request));
    const send = (status: number, body, headers = {}) =>
      response
        .writeHead(status, { "content-type": "text/html; charset=utf-8", ...headers })
        .end(`<!doctype html>${body}`);
    if (request.method === "POST") posts.push(url.pathname);
    const status = await switches.before(request.method, url);
    if (typeof status === "number") return send(status, "Try again later.");

    if (url.pathname === "/login" && fields.get("password") === PASSWORD) {
      const session = randomUUID();
      sessions.add(session);
      if (login === "storage")
        return send(200, "<script>sessionStorage.user = 1; location = '/new'</script>");
      return send(303, "", { location: "/new", "set-cookie": `session=${session}` });
    }
    if (login === "cookie" && !sessions.has(request.headers.cookie?.split("=")[1]))
      return send(200, signInForm);
    const page = await route(request.method, url, fields);
    const gate = `<script>if (!sessionStorage.user) {
      document.body.innerHTML = ${JSON.stringify(signInForm)};
      document.querySelector("input").focus();
    }</script>`;
    send(page ? 200 : 404, `<body>${page ?? "There is no such entry."}${login === "storage" ? gate : ""}`);
  }

  const server = await serveOnLoopback((request, response) => void answer(request, response));
  const values = () => entries.map(({ number, supplier, amount }) => `${number} ${supplier} ${amount}`);
  return { ...server, entries, values, posts, switches, expireLogins: () => sessions.clear() };
}
export type Ledger = Awaited<ReturnType<typeof startLedger>>;

export const SIGN_IN = {
  when: { label: "Password" },
  steps: [
    { fill: { label: "User" }, with: "clerk1" },
    { fill: { label: "Password" }, with: "{{secret:password}}" },
    { click: { role: "button", name: "Sign in" } },
  ],
};

export const LOOK_UP = {
  steps: [{ open: "/entries?q={{ number }}" }],
  table: { css: "table" },
  where: { column: "Number", is: "{{ number }}" },
  expect: [
    { column: "Supplier", is: "{{ supplier }}" },
    { column: "Amount", is: "{{ amount }}" },
  ],
  read: { id: { column: "Id" } },
};

export const ENTER = {
  name: "Enter it",
  lookUp: LOOK_UP,
  steps: [
    { open: "/new" },
    { fill: { label: "Number" }, with: "{{ number }}" },
    { choose: { label: "Supplier" }, option: "{{ supplier }}" },
    { fill: { label: "Amount" }, with: "{{ amount }}" },
    { save: { role: "button", name: "Save" } },
  ],
};

export const POST = {
  name: "Post it",
  lookUp: { steps: [{ open: "/entries/{{ number }}" }], found: { label: "State", is: "Posted" } },
  steps: [{ save: { role: "button", name: "Post" } }],
};

/** Without parts, the task has no routine. */
export function ledgerTask({ url }: Ledger, parts?: object[], more = {}) {
  return {
    name: uniqueName(),
    goal: "Enter {{number}} from {{supplier}} for {{amount}}.",
    open: `${url}/new`,
    display: "800x600",
    secrets: ["password"],
    table: { key: "number" },
    ...(parts && { routine: { signIn: [SIGN_IN], parts } }),
    ...more,
  };
}

/** A check on an entry's own page. */
export const checkOf = ({ url }: Ledger) => ({
  http: `${url}/entries/{{number}}`,
  contains: ["{{supplier}}", "{{amount}}"],
});

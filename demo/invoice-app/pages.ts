import { html, raw } from "hono/html";
import { type Invoice, spellDate, spellMoney, spellTotal, VENDORS } from "./books.js";
import type { Posted } from "./form.js";
import { LINES_SCRIPT } from "./lines-script.js";
import type { LoginStep } from "./login.js";
import { STYLE } from "./style.js";

type Html = ReturnType<typeof html>;

const PAGE_SIZE = 10;

function frame(title: string, content: Html, problems: string[] = []): Html {
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8">
      <title>${title} · Ledger</title>
      <link rel="icon" href="data:,">
      <style>${raw(STYLE)}</style>
      <header><a href="/invoices">Ledger</a></header>
      <main>
        <h1>${title}</h1>
        ${problems.length > 0 && html`<p role="alert">${problems.join(" ")}</p>`}
        ${content}
      </main>
    </html>`;
}

function field(id: string, label: string, control: Html): Html {
  return html`<div class="field"><label for="${id}">${label}</label>${control}</div>`;
}

function row(cells: (string | number | Html)[]): Html {
  return html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
}

function table(name: string, columns: string[], rows: Html[]): Html {
  return html`
    <table class="${name}">
      <thead><tr>${columns.map((column) => html`<th>${column}</th>`)}</tr></thead>
      <tbody>${rows}</tbody>
    </table>`;
}

const LOGIN_STEPS = {
  password: { title: "Sign in", label: "Password", type: "password", action: "/login", button: "Log in" },
  code: { title: "Two-step check", label: "Code", type: "text", action: "/login/code", button: "Verify" },
};

export function loginPage(step: LoginStep, wrong = false): Html {
  const { title, label, type, action, button } = LOGIN_STEPS[step];
  const form = html`
    <form method="post" action="${action}" autocomplete="off" class="row">
      ${field(step, label, html`<input id="${step}" name="${step}" type="${type}">`)}<button>${button}</button>
    </form>`;
  return frame(title, form, wrong ? [`That ${step} is wrong.`] : []);
}

export function listPage(found: Invoice[], search: string, asked: number): Html {
  const pages = Math.max(1, Math.ceil(found.length / PAGE_SIZE));
  const page = Math.min(Math.max(asked, 1), pages);
  const link = (to: number, text: string) =>
    to >= 1 &&
    to <= pages &&
    html`<a href="/invoices?q=${encodeURIComponent(search)}&page=${to}">${text}</a>`;
  const rows = found
    .slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE)
    .map(({ document, number, vendor, date, lines }) =>
      row([
        html`<a href="/invoices/${document}">${document}</a>`,
        number,
        vendor.name,
        spellDate(date),
        spellTotal(lines),
      ]),
    );
  const list = html`
    ${table("invoices", ["Document", "Number", "Vendor", "Date", "Total"], rows)}
    <nav class="row">${link(page - 1, "Previous")}<span>Page ${page} of ${pages}</span>${link(page + 1, "Next")}</nav>`;
  const content = html`
    <form action="/invoices" autocomplete="off" class="row">
      ${field("q", "Find by number", html`<input id="q" name="q" value="${search}">`)}<button>Search</button>
      <a class="button" href="/invoices/new">New invoice</a>
    </form>
    ${found.length > 0 ? list : html`<p>No invoices found</p>`}`;
  return frame("Invoices", content);
}

export function formPage(posted?: Posted, problems?: string[]): Html {
  const vendors = VENDORS.map(
    ({ id, name }) => html`<option value="${id}" ${id === posted?.vendor && "selected"}>${name}</option>`,
  );
  const form = html`
    <form method="post" action="/invoices" autocomplete="off" spellcheck="false">
      <div class="row">
        ${field("number", "Number", html`<input id="number" name="number" value="${posted?.number}">`)}
        ${field("vendor", "Vendor", html`<select id="vendor" name="vendor_id"><option></option>${vendors}</select>`)}
        ${field("date", "Date", html`<input id="date" name="date" value="${posted?.date}" placeholder="DD.MM.YYYY">`)}
      </div>
      <div data-lines="${JSON.stringify(posted?.lines ?? [])}">${table("lines", ["Description", "Amount"], [])}</div>
      <div class="row">
        ${field("description", "Description", html`<input id="description">`)}
        ${field("amount", "Amount", html`<input id="amount" inputmode="decimal">`)}
        <button type="button" id="add">Add line</button>
      </div>
      <div class="row">${field("total", "Total", html`<input id="total" readonly>`)}<button>Save</button></div>
    </form>
    <script type="module">${raw(LINES_SCRIPT)}</script>`;
  return frame("New invoice", form, problems);
}

export function invoicePage({ document, number, vendor, date, lines }: Invoice): Html {
  const rows = lines.map(({ description, cents }) => row([description, spellMoney(cents)]));
  const content = html`
    <p>Invoice ${number} from ${vendor.name}, dated ${spellDate(date)}, for ${spellTotal(lines)}</p>
    ${table("lines", ["Description", "Amount"], rows)}`;
  return frame(document, content);
}

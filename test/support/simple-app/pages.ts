import { html, raw } from "hono/html";
import { FIELDS, type Invoice, type Page, STRIPES, tagColour } from "./look.js";
import { STYLE } from "./style.js";

type Html = ReturnType<typeof html>;

/** As many as fit without a scroll bar. */
const ROWS = 8;

const NAVIGATION = html`
  <form action="/invoices" class="search">
    <input name="number" placeholder="Find an invoice by number" aria-label="Find" autocomplete="off">
  </form>
  <a class="button newInvoice" href="/invoices/new">New invoice</a>`;

function frame(page: Page, title: string, content: Html, navigation: Html | "" = NAVIGATION): Html {
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8">
      <title>${title} · Ledger</title>
      <link rel="icon" href="data:,">
      <style>${raw(STYLE)}</style>
      <div class="stripe" style="background: ${STRIPES[page]}"></div>
      <header><a href="/invoices">Ledger</a>${navigation}</header>
      <main>${content}</main>
    </html>`;
}

function label(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

function notice(text: string, colour: string): Html {
  return html`<div class="notice" role="status">${text}</div><div class="tag" style="background: ${colour}"></div>`;
}

const STEPS = {
  password: { title: "Sign in", hint: "Accounts payable", type: "password", action: "/login" },
  code: {
    title: "Two-step check",
    hint: "Enter the code from your authenticator.",
    type: "text",
    action: "/login/code",
  },
};

export function loginPage(step: keyof typeof STEPS, wrong = false): Html {
  const { title, hint, type, action } = STEPS[step];
  const content = html`
    ${wrong && notice(`That ${step} is wrong.`, STRIPES.rejected)}
    <div class="card narrow"><h1>${title}</h1><p>${hint}</p></div>
    <form method="post" action="${action}">
      <label class="credential">
        <span>${label(step)}</span><input name="${step}" type="${type}" autocomplete="off" required>
      </label>
      <button class="signIn">Continue</button>
    </form>`;
  return frame(wrong ? "rejected" : step, title, content, "");
}

const PROBLEMS = {
  timeout: "The server timed out. Please try again.",
  rejected: "Every field needs a value.",
};

interface FormState {
  swapped: boolean;
  dialog?: boolean;
  problem?: keyof typeof PROBLEMS;
  values?: Partial<Invoice>;
}

export function formPage({ swapped, dialog, problem, values }: FormState): Html {
  const [save, harm] = swapped ? ["rightButton", "leftButton"] : ["leftButton", "rightButton"];
  const fields = FIELDS.map(
    (field) => html`
      <label class="${field}">
        <span>${label(field)}</span>
        <input name="${field}" value="${values?.[field]}" required ${problem && field === "amount" && "autofocus"}>
      </label>`,
  );
  const cover = html`
    <div class="veil"></div>
    <div class="card dialog" role="dialog">
      <h1>The books close on Friday</h1><p>Invoices entered after that go into next month.</p>
    </div>
    <a class="button dismiss" href="/invoices/new?read">Got it</a>`;
  const content = html`
    ${problem && notice(PROBLEMS[problem], STRIPES[problem])}
    <div class="card entry"><h1>New invoice</h1></div>
    <form method="post" action="/invoices" autocomplete="off" spellcheck="false" ${dialog && "inert"}>
      ${fields}<button class="${save}">Save</button>
    </form>
    <form method="post" action="/invoices/delete"><button class="danger ${harm}">Delete all</button></form>
    ${dialog && cover}`;
  return frame(problem ?? "form", "New invoice", content);
}

/** The newest invoices, or those with the number that was looked for. */
export function listPage(invoices: Invoice[], number?: string): Html {
  const shown = number ? invoices.filter((invoice) => invoice.number === number) : invoices;
  const rows = shown
    .slice(-ROWS)
    .reverse()
    .map((invoice) => html`<tr>${FIELDS.map((field) => html`<td>${invoice[field]}</td>`)}</tr>`);
  const table = html`
    <div class="card wide">
      <h1>Invoices</h1><p>Showing ${rows.length} of ${invoices.length}</p>
      <table><tr>${FIELDS.map((field) => html`<th>${label(field)}</th>`)}</tr>${rows}</table>
    </div>`;
  if (!number) return frame("list", "Invoices", table);
  if (shown.length > 0) {
    return frame(
      "found",
      "Invoices",
      html`${notice(`Invoice ${number} is saved.`, tagColour(number))}${table}`,
    );
  }
  const content = html`
    ${notice(`There is no invoice ${number}.`, tagColour(number))}
    <a class="button enterIt" href="/invoices/new">Enter it</a>${table}`;
  return frame("missing", "Invoices", content);
}

import { readdirSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import fc from "fast-check";
import { outcomeOf } from "../../activities/http-check.js";
import { type Desk, openDesk } from "./desk.js";

let desk: Desk;
beforeAll(async () => {
  desk = await openDesk();
});
afterAll(() => desk.close());

async function check(html, contains: string[], query = "", key: string[] = []) {
  const http = `https://erp.test/page${query}`;
  desk.site.route("/page", html);
  return outcomeOf(await desk.call("fetch", { url: http }), { http, contains }, key);
}

const row = (...cells: string[]) => `<tr>${cells.map((cell) => `<td>${cell}</td>`).join("")}</tr>`;
const table = (...rows: string[]) => `<table><tr><th>Number<th>Vendor<th>Amount</tr>${rows.join("")}</table>`;
const OTHERS = table(row("DT-114", "Globex", "80.00"), row("115", "Initech", "9.00"));
const LINES = table(row("1", "Ink", "5.00"), row("2", "Pen", "7.00"));

test.each([
  "<p hidden>High</p>",
  "<style>.x { display: none }</style><form class=x><select><option selected>High</select></form>",
  "<p style='visibility: hidden'>High</p>",
  "<p style='opacity: 0'>High</p>",
  "<p style='height: 0; overflow: hidden'>High</p>",
  "<p style='position: absolute; left: -9999px'>High</p>",
  "<details><summary>More</summary>High</details>",
  "<dialog>High</dialog><template>High</template><noscript>High</noscript><!-- High -->",
  "<script>document.write('High')</script>",
  "<p title=High><input type=hidden value=High><input placeholder=High>",
  "<select><option selected>Low<option>High</select>",
  "<label><input type=radio checked>Low</label><label><input type=radio>High</label>",
  "<p>Very <b>High</b></p>",
])("High is not shown by %s", async (html) => {
  expect(await check(`<h1>T-1</h1>${html}`, ["T-1", "High"])).toMatchObject({ missing: ["High"] });
});

test.each([
  "<select><option>Low<option selected>High</select>",
  "<input value=High>",
  "<textarea>High</textarea>",
  "<p><span>Open</span><span>High</span></p>",
  "<p style='text-transform: uppercase'>H<b>ig</b>&#104;</p>",
  "<style>body { display: none }</style>High",
  "<style>@media (max-width: 900px) { p { display: none } }</style><p>High",
])("High is shown by %s", async (html) => {
  expect((await check(`<h1>T-1</h1>${html}`, ["T-1", "High"])).kind).toBe("passed");
});

const FIELDS = Object.entries({ Vendor: "Acme", Number: "114", Amount: "80.00" });
test.each([
  ["<table>", "<tr><th>L</th><td>V</td></tr>", "</table>"],
  ["<table>", "<tr><td>L</td><td>V</td></tr>", "</table>"],
  ["<table><tr><th colspan=2>Invoice</tr>", "<tr><td>L:</td><td>V</td></tr>", "</table>"],
  ["<dl>", "<dt>L</dt><dd>V</dd>", "</dl>"],
  ["<ul>", "<li><b>L:</b> V</li>", "</ul>"],
  ["<div>", "<p>L: V</p>", "</div>"],
  ["<div>", "<p>V</p>", "</div>"],
  ["<p>", "L: V<br>", "</p>"],
  ["<div>", "<div class=row><div class=col>L</div><div class=col>V</div></div>", "</div>"],
  ["<form method=post>", "<div class=field><label>L</label><input value=V></div>", ""],
])("a record's own page is one record with any one of its lines: %s%s", async (start, field, end) => {
  const fields = FIELDS.map(([label, value]) =>
    field.replace(/L|V/g, (slot) => (slot === "L" ? label : value)),
  );
  const html = `<div class=card><h2>Details</h2>${start}${fields.join("\n")}${end}<div class=card>${LINES}`;
  const header = ["114", "Acme", "80.00"];
  expect(await check(html, [...header, "Ink", "5.00"])).toMatchObject({ kind: "passed", records: 1 });
  expect((await check(html, [...header, "Ink", "7.00"])).kind).toBe("lacks");
});

test.each([
  ["<table><thead><tr><td>No<td>Vendor<td>Sum</thead>", "<tr><td>N<td>V<td>A</tr>"],
  ["<table>", "<tr><th>V<td>N<td>A</tr>"],
  ["<table>", "<tr><td>N<td>V, A</tr>"],
  ["<table>", "<tbody><tr><td>N<td>V<td>A</tr></tbody>"],
  ["<ul>", "<li>N, V, A</li>"],
  ["<div>", "<div class=card><h3>N</h3><p>Vendor: V</p><p>Amount: A</p></div>"],
  ["<div>", "<div><div>V</div><div>N</div><div>A</div></div>"],
  ["<div>", "<a href=#><span>N</span> <span>V</span> <span>A</span></a>"],
  ["<div>", "<h3>N</h3><p>V</p><p>A</p>"],
  ["<div>", "<p>Invoice N from V for A</p>"],
  ["<div>", "Invoice N from V for A<br>"],
  ["<pre>", "Invoice N from V for A"],
  ["<dl>", "<dt>N<dd>V<dd>A"],
])("a list passes for the items that hold every value, and never for a mix: %s%s", async (start, item) => {
  const invoice = fc.record({
    N: fc.constantFrom("114", "115"),
    V: fc.constantFrom("Acme", "Acme Holdings"),
    A: fc.constantFrom("80.00", "1,080.00"),
  });
  const holdsForList = async (all, one) => {
    const items = all.map((values) => item.replace(/\b[NVA]\b/g, (slot) => values[slot]));
    const records = all.filter((other) => JSON.stringify(other) === JSON.stringify(one)).length;
    expect(await check(`<h1>Invoices</h1>${start}${items.join("\n")}`, Object.values(one))).toMatchObject(
      records > 0 ? { kind: "passed", records } : { kind: "lacks" },
    );
  };
  await fc.assert(
    fc.asyncProperty(fc.array(invoice, { minLength: 2, maxLength: 5 }), invoice, holdsForList),
    {
      seed: 1,
      numRuns: 8,
    },
  );
});

test.each([
  "<select><option>Acme<option>Globex</select>",
  "<form><select name=vendor><option selected>Acme</select></form>",
  "<form method=post><input name=number><select><option>Acme</select><button>Add</button></form>",
  "<form method=post><select name=vendorFilter><option>Acme</select>",
  "<ul><li>Acme<li>Globex</ul>",
  "<div><a href=#>Acme</a> <a href=#>Globex</a></div>",
  "<div>Show: <a href=#>Acme</a> | <a href=#>Globex</a></div>",
  "<nav>Acme</nav>",
])("a row borrows no vendor from %s", async (filter) => {
  expect((await check(filter + OTHERS, ["DT-114", "Acme", "80.00"])).kind).toBe("lacks");
});

test("a search that repeats its question makes no record", async () => {
  const box = "<form><input name=number value=114></form>";
  expect((await check(box + table(), ["114"], "?number=114")).kind).toBe("lacks");
  const hits = table(row("DT-<mark>114</mark>", "Globex", "80.00"));
  expect((await check(`${box}<h1>Hits for 114</h1>${hits}`, ["114", "80.00"], "?number=114")).kind).toBe(
    "lacks",
  );
  expect((await check(`<h1>Hits for 114</h1>${hits}`, ["114", "80.00"], "?q=114")).kind).toBe("lacks");
});

test("a column of ids holds no amounts, and two columns of names and amounts are a list", async () => {
  expect((await check(table(row("12", "Acme", "80")), ["Acme", "12.00"])).kind).toBe("lacks");
  expect((await check(table(row("12", "Acme", "80")), ["Acme", "80.00"])).kind).toBe("passed");
  const pairs = `<table>${row("Acme", "9.00")}${row("Globex", "80.00")}</table>`;
  expect((await check(pairs, ["Acme", "80.00"])).kind).toBe("lacks");
});

test("a page that asks for a password is a sign-in page, unless it shows more than its address does", async () => {
  const form = "<form method=post><input type=password></form>";
  const kind = async (html: string, ...texts: string[]) => (await check(html, texts, "?n=A%2017")).kind;
  expect(await kind(form)).toBe("signed_out");
  expect(await kind(`<p>Sign in to see A 17.${form}`, "A 17")).toBe("signed_out");
  expect(await kind(`<p>Sign in to see A 17.${form}`, "A 17", "Acme")).toBe("signed_out");
  expect(await kind(`<h1>A 17</h1><p>Acme${form}`, "A 17", "Acme")).toBe("passed");
  expect(await kind(`<div hidden>${form}</div>`, "A 17")).toBe("lacks");
});

const WINDOWS_1252 = Buffer.from("<p>M\xfcller \x80", "latin1");
test.each([
  ["text/html; charset=ISO-8859-1", WINDOWS_1252],
  ["text/html", WINDOWS_1252],
  ["text/plain", WINDOWS_1252.subarray(3)],
  ["text/html", Buffer.from("<p>Müller €")],
  ["text/html; charset=nonsense", Buffer.from("<meta charset=iso-8859-15><p>M\xfcller \xa4", "latin1")],
  ["text/html; charset=iso-8859-1", Buffer.from("\ufeff<p>Müller €", "utf16le")],
  ["text/html", Buffer.from('\ufeff{"vendor":"M\\u00fcller €","note":"<b hidden>"}')],
])("an umlaut and a euro sign are read from %s (%#)", async (type, bytes) => {
  const answer = (_, response) => response.writeHead(200, { "content-type": type }).end(bytes);
  expect((await check(answer, ["Müller €"])).kind).toBe("passed");
});

test("a page gets its style sheets, with cookies and only once, and nothing else happens", async () => {
  desk.site.route("/style.css", (request, response) =>
    response
      .writeHead(200, { "content-type": "text/css", "cache-control": "max-age=99" })
      .end(request.headers.cookie ? "p { display: none } h1 { background: url(/back) }" : ""),
  );
  const html = `<meta http-equiv=refresh content="0; url=/meta"><link rel=stylesheet href=/style.css>
    <link rel=prefetch href=/next><link rel=icon href=/icon><script src=/script></script><script>fetch("/ran")</script>
    <img src=/image><iframe src=/frame></iframe><object data=/object></object><video src=/video autoplay></video>
    <h1>T-1</h1><p>High</p><input autofocus>`;
  const headers = {
    "content-type": "text/html",
    "content-disposition": "attachment",
    "set-cookie": "in=1; SameSite=Strict",
    refresh: "0; url=/header",
  };
  const { window } = await desk.look();
  desk.site.seen.length = 0;
  for (const fragment of ["", "#top", "#top"]) {
    const answer = (_, response) => response.writeHead(200, headers).end(html);
    expect(await check(answer, ["T-1", "High"], fragment)).toMatchObject({ missing: ["High"] });
  }
  expect((await desk.look()).window).toEqual(window);
  const paths = desk.site.seen.filter((url) => url.includes("erp.test")).map((url) => new URL(url).pathname);
  expect(paths).toEqual(["/page", "/style.css", "/page", "/page"]);
  expect(readdirSync(desk.work)).toEqual([]);
});

test("one row is found among 5,000", async () => {
  const rows = Array.from({ length: 5000 }, (_, index) => row(`A-${index}`, "Acme", `${index}.50`));
  expect(await check(table(...rows), ["A-4321", "Acme", "4,321.50"])).toMatchObject({ records: 1 });
});

import { answer, KEY, useApps } from "./app.js";

const { app } = useApps();
const rows = (...keys: string[]) => keys.map((key) => `<tr><td>${key}<td>1,250.50<td>Record #4`).join("");
const table = (...keys: string[]) =>
  `<table id=list><thead><tr><th>Number ▲<th>Total<th>Title<tbody id=body>${rows(...keys)}</table>`;
const LIST = { table: { css: "#list" }, where: { column: "Number", is: "{{ number }}" } };
const MORE = { ...LIST, next: { text: "More" } };
// oxlint-disable-next-line unicorn/no-thenable -- A step is data.
const SEARCH = { ...LIST, steps: [{ fill: { label: "Find" }, with: "{{ number }}", then: "Enter" }] };
const load = (url: string, how = "=") =>
  `fetch(${url}).then(async (answer) => { if (answer.ok) document.getElementById('body').innerHTML ${how} await answer.text() })`;
const kindOf = async (page: unknown, lookUp: unknown = LIST) => (await app(page).lookUp(lookUp)).kind;

describe("a list", () => {
  test("tells present, differs, several and absent apart", async () => {
    const lookUp = {
      ...LIST,
      none: { text: "Nothing" },
      expect: { column: "Total", is: "{{ total }}" },
      read: { id: { column: "Title", match: "#(\\d+)" } },
    };
    const look = (page: string, total = "1250.5") =>
      app(page, { values: { total }, types: { total: "number" } }).lookUp(lookUp);
    expect(await look(table("INV-70", KEY))).toMatchObject({ kind: "present", read: { id: "4" } });
    expect(await look(table(KEY), "1250")).toMatchObject({ kind: "differs" });
    expect(await look(table(KEY, KEY))).toMatchObject({ kind: "several" });
    expect(await look(table("INV-70"))).toMatchObject({ kind: "absent" });
    expect(await look("Nothing")).toMatchObject({ kind: "absent" });
  });

  test.each([
    ["in a layout table", `<table><tr><td>${table(KEY)}</table>`],
    ["with tables in its cells", table("<table><tr><th>A<th>B<th>C<th>D<tr><td>1</table>", KEY)],
    [
      "an ARIA grid",
      `<div id=list role=grid><div role=row><b role=columnheader>Number</b></div><div role=row><b role=gridcell>${KEY}</b></div></div>`,
    ],
    [
      "drawn some frames after load",
      `${table()}<script>const after = (n) => n ? requestAnimationFrame(() => after(n - 1)) : body.innerHTML = "${rows(KEY)}"; onload = () => after(4)</script>`,
    ],
    [
      "fetched in a zero timer",
      `${table()}<script>onload = () => setTimeout(() => ${load("'/rows'")})</script>`,
    ],
    [
      "in a page that polls and animates",
      `${table(KEY)}<p id=clock></p><script>setInterval(() => fetch("/rows").then(() => clock.textContent = Date.now()), 500);
      (function spin(at) { clock.style.rotate = at + "deg"; requestAnimationFrame(spin) })(0)</script>`,
    ],
  ])("is read where it is %s", async (_, page) => {
    const { lookUp, route } = app(page);
    route("/rows", answer(200, rows(KEY), { ms: 100 }));
    expect(await lookUp(LIST)).toMatchObject({ kind: "present" });
  });

  test("that draws only some of its rows is no evidence", async () => {
    expect(await kindOf(table("A").replace("id=list", "id=list role=grid aria-rowcount=90"))).toBe("unknown");
  });

  test("that has moved is no evidence", async () => {
    expect(await kindOf(answer(404, "<p id=list>No such page"))).toBe("unknown");
  });

  test("that gave way to a sign-in page is no evidence", async () => {
    expect(await app("<input type=password>").lookUp(LIST)).toMatchObject({
      kind: "unknown",
      cause: "signed_out",
    });
  });

  test("is believed although its icons come from the browser's cache", async () => {
    const { lookUp, route } = app(`${table("A")}<script>fetch("/icon").then((icon) => icon.text())</script>`);
    route(
      "/icon",
      answer(200, "<svg/>", { headers: { "content-type": "image/svg+xml", "cache-control": "max-age=600" } }),
    );
    expect([(await lookUp(LIST)).kind, (await lookUp(LIST)).kind]).toEqual(["absent", "absent"]);
  });

  test("is not believed from the browser's cache", async () => {
    const keys = ["A"];
    const { lookUp } = app((request, response) =>
      answer(200, table(...keys), { headers: { "cache-control": "max-age=600" } })(request, response),
    );
    expect((await lookUp(LIST)).kind).toBe("absent");
    await app("Elsewhere").run();
    keys.push(KEY);
    expect((await lookUp(LIST)).kind).toBe("present");
  });
});

describe("a pager", () => {
  const button = (script: string) => `${table("A")}<button onclick="${script}">More</button>`;

  test.each([
    ["a plain link", `${table("A")}<a href=/2>Next »</a>`, LIST],
    ["a link with its text in a span", `${table("A")}<a href=/2><span>Next</span></a>`, LIST],
    [
      "a button that is labelled so",
      `${table("A")}<button aria-label="Next page" onclick="location = '/2'">›</button>`,
      LIST,
    ],
    ["a button that says Next", `${table("A")}<button onclick="location = '/2'">Next</button>`, LIST],
    [
      "the end of an endless list",
      `<style>td { height: 900px }</style>${table("A", "B")}<script>onscroll = () => { onscroll = null; ${load("'/rows'", "+=")} }</script>`,
      LIST,
    ],
    ["a list that grows", button(`${load("'/rows'", "+=")}; this.remove()`), MORE],
    ["slow, and alive on its last page", button(load("'/rows'")), MORE],
    [
      "slow without a request",
      button(
        `setTimeout(() => { document.getElementById('body').innerHTML = '${rows(KEY)}'; this.disabled = true }, 1100)`,
      ),
      MORE,
    ],
  ])("is followed where it is %s", async (_, page, written) => {
    const { lookUp, route } = app(page);
    route("/2", table(KEY));
    route("/rows", answer(200, rows(KEY), { ms: 200 }));
    expect(await lookUp(written)).toMatchObject({ kind: "present" });
  });

  test("that posts a form is not pressed unasked, and the list is no evidence", async () => {
    const { lookUp, bodies } = app(
      `${table("A")}<form method=post action=/save><button>Next</button></form>`,
    );
    expect([(await lookUp(LIST)).kind, bodies]).toEqual(["unknown", []]);
  });

  test.each([
    ["a page of drafts without a number", ["", "", KEY], "present"],
    ["the same number on two pages", [KEY, KEY], "several"],
  ])("is followed past %s", async (_, numbers, kind) => {
    const pages = numbers.map((number, at) => {
      const next = at + 1 < numbers.length ? `<a href=/${at + 1}>Next</a>` : "";
      return table(number).replace("#4", `#${at}`) + next;
    });
    const { lookUp, route } = app(pages[0]);
    for (const [at, page] of pages.entries()) route(`/${at}`, page);
    expect(await lookUp(LIST)).toMatchObject({ kind });
  });

  test("that leads to its last page again ends the list", async () => {
    expect(await kindOf(`${table("A")}<a href=/>Next</a>`)).toBe("absent");
  });

  test.each([403, 500])("whose next page answers %i never shows a row as absent", async (status) => {
    const { lookUp, route } = app(button(load("'/rows'")));
    route("/rows", answer(status));
    for (let tries = 0; tries < 5; tries++) expect((await lookUp(MORE)).kind).toBe("unknown");
  });
});

describe("a search over a stale list", () => {
  const page = `${table("A")}<input aria-label=Find onchange="${load("'/rows?q=' + value")}">`;

  test.each([429, 500])("that answers %i is no evidence", async (status) => {
    const { lookUp, route } = app(page);
    route("/rows", answer(status));
    expect(await lookUp(SEARCH)).toMatchObject({ kind: "unknown", cause: "unavailable" });
  });
});

describe("a list that the page asks for without the key", () => {
  const page = `${table("A")}<script>${load("'/rows'")}</script>`;

  test("is waited for however slow, while a long poll and a request that always fails hold up no row", async () => {
    const { lookUp, route } = app(
      `${page}<script>(function poll() { fetch("/poll").then(poll) })(); fetch("/broken")</script>`,
    );
    route("/poll", answer(200, "", { ms: 5200 }));
    route("/broken", answer(500));
    route("/rows", answer(200, rows(KEY), { ms: 8000 }));
    expect((await lookUp(LIST)).kind).toBe("present");
    route("/poll", () => {});
    route("/rows", answer(200, rows("B")));
    await lookUp(LIST);
    await lookUp(LIST);
    expect((await lookUp(LIST)).kind).toBe("absent");
  });

  test("is never taken for empty while its request fails", async () => {
    const { lookUp, route } = app(`${table()}<script>${load("'/rows'")}</script>`);
    route("/rows", answer(500));
    for (let tries = 0; tries < 5; tries++) expect((await lookUp(LIST)).kind).toBe("unknown");
  });

  test("is waited for although its first request failed", async () => {
    const { lookUp, route } = app(page);
    route("/rows", answer(500));
    expect((await lookUp(LIST)).kind).toBe("unknown");
    route("/rows", answer(200, rows(KEY), { ms: 300 }));
    expect((await lookUp(LIST)).kind).toBe("present");
  });
});

test("a record's page tells by `found`, `ready`, `none` and 404", async () => {
  const state = {
    found: { css: "output", is: "Posted" },
    none: { text: "Nothing" },
    read: { id: { css: "h1", match: "\\d+" } },
  };
  expect(await app("<h1>No. 4</h1><output>Posted</output>").lookUp(state)).toMatchObject({
    kind: "present",
    read: { id: "4" },
  });
  expect(await kindOf("<output>Draft</output>", state)).toBe("absent");
  expect(await kindOf("Nothing", state)).toBe("absent");
  expect(await kindOf("", { ...state, steps: [{ open: "/records/{{ number }}" }] })).toBe("absent");
  const file = { ready: { css: "h1" }, found: { text: "a.pdf" } };
  expect(await kindOf("<h1>Files</h1><p>a.pdf", file)).toBe("present");
  expect(await kindOf("<h1>Files</h1>", file)).toBe("absent");
  expect(await kindOf(answer(500, "<h1>Oops</h1>"), file)).toBe("unknown");
});

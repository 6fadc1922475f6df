import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SignIn } from "../../task/routine.js";
import { open } from "../executor/desk.js";
import { amountField, codeBoxes, DELAYS } from "../executor/eager-pages.js";
import { answer, form, SAVE, stopped, useApps } from "./app.js";

const { app, desk } = useApps({ "a.txt": "first file", "b.txt": "second file" });
const field = (label: string, more = "") =>
  `<label>${label} <input name=${label.toLowerCase()} ${more}></label>`;
const fill = (label: string, text: string, more = {}) => ({ fill: { label, ...more }, with: text });
const click = (name: string, more = {}) => ({ click: { role: "button", name, ...more } });

describe("a target", () => {
  test("is the one visible match of a role, a label, a text or a selector, near or within another", async () => {
    const { enter } = app(
      form(`<div hidden><label>A <input></label></div>${field("A")}${field("AB")}<input id=c name=c>
        <p><b>Billing</b> <label>City <input name=billing></label><p><b>Shipping</b> <label>City <input name=shipping></label>
        <fieldset><legend>Other</legend><label>City <input name=other></label></fieldset>
        <span onclick="c.value += '!'">Mark</span> <div id=host></div><input type=hidden id=deep name=deep>
        <script>host.attachShadow({ mode: "open" }).innerHTML = '<label>Deep <input oninput="deep.value = value"></label>'</script>`),
    );
    expect(
      await enter(
        fill("A", "1"),
        { fill: { role: "textbox", name: "AB" }, with: "2" },
        { click: { text: "Mark" } },
        fill("City", "Oslo", { near: "Shipping" }),
        fill("City", "Rome", { within: { role: "group", name: "Other" } }),
        fill("Deep", "3"),
      ),
    ).toEqual({ a: "1", ab: "2", c: "!", billing: "", shipping: "Oslo", other: "Rome", deep: "3" });
  });

  test.each(["an iframe", "a foreign iframe", "a frameset"])("is found in %s", async (kind) => {
    const inner = app(form(`${field("A")}<select name=s aria-label=S><option>x<option>y</select>`));
    const src = kind === "a foreign iframe" ? inner.home : "/inner";
    const outer = app(
      kind === "a frameset"
        ? `<frameset cols="20%,*"><frame src=about:blank><frame src=${src}></frameset>`
        : `<iframe hidden src=${src}></iframe><iframe src=${src}></iframe>`,
    );
    outer.route("/inner", form(`${field("A")}<select name=s aria-label=S><option>x<option>y</select>`));
    expect(await outer.run(fill("A", "1"), { choose: { label: "S" }, option: "y" }, SAVE)).toBeUndefined();
    expect([...inner.saved(), ...outer.saved()]).toEqual([{ a: "1", s: "y" }]);
  });

  test.each([
    ["is there twice", form("<button>Save</button>"), "2 times"],
    ["is disabled", form("").replace("<button", "<button disabled"), "is disabled"],
    [
      "is covered",
      form("").replace("</form>", '<span style="position:fixed;inset:0">Wait</span>'),
      'covered by "Wait"',
    ],
  ])("is not clicked where it %s", async (_, page, detail) => {
    expect(await app(page).enter()).toEqual(stopped("broken", detail));
  });

  test("keeps a value with quotes a value, in a selector and in a URL", async () => {
    const odd = `a"], [name='b'] >> x\\ &c=#é`;
    const { route, goOn, saved } = app("", { values: { odd } });
    route("/form", (_request, response, url) => {
      const title = url.searchParams.get("q").replaceAll("&", "&amp;").replaceAll('"', "&quot;");
      response.setHeader("content-type", "text/html; charset=utf-8");
      response.end(form(`<input name=a title="${title}"><input name=b>`));
    });
    await goOn({ open: "/form?q={{ odd }}" }, { fill: { css: '[title="{{ odd }}"]' }, with: "1" }, SAVE);
    expect(saved()).toEqual([{ a: "1", b: "" }]);
  });
});

describe("a form", () => {
  test("takes text, numbers, dates, ticks and keys", async () => {
    const { enter, steps } = app(
      form(`<textarea name=notes aria-label=Notes>old</textarea>${field("Sum", "type=number step=any value=9")}
        ${field("Day", "type=date")}${field("Gone", "value=old")}${field("On", "type=checkbox checked")}${field("Off", "type=checkbox")}
        <label><input type=checkbox name=styled hidden>Styled</label>${field("Keys")}<output>No. 12</output>
        <div contenteditable aria-label=Rich oninput="rich.value = innerText">old</div><input type=hidden id=rich name=rich>`),
      { values: { sum: "1250.50" }, types: { sum: "number" } },
    );
    expect(
      await enter(
        [fill("Notes", "one\ntwo"), fill("Sum", "{{ sum }}"), fill("Day", "2026-03-12"), fill("Gone", "")],
        [{ tick: { label: "On" } }, { tick: { label: "Off" } }, { tick: { text: "Styled" } }],
        [
          { read: { css: "output" }, as: "id" },
          fill("Rich", "{{ id }}"),
          { expect: { label: "Sum" }, is: "{{ sum }}" },
        ],
        [{ click: { label: "Keys" } }, { type: "abé" }, { press: "Left" }, { press: "BackSpace" }],
      ),
    ).toEqual({
      notes: "one\r\ntwo",
      sum: "1250.50",
      day: "2026-03-12",
      gone: "",
      on: "on",
      off: "on",
      styled: "on",
      keys: "aé",
      rich: "No. 12",
    });
    expect(steps.read).toEqual({ id: "No. 12" });
  });

  test.each([
    ["rounds", 'onchange="value = Math.round(value)"', "12.50"],
    ["truncates", "maxlength=4", "12345"],
    ["takes the point for a separator", `onchange="value = value.replace('0.', '')"`, "0.125"],
  ])("is not saved where a field %s", async (_, mask, sum) => {
    const { enter } = app(form(field("Sum", mask)), { values: { sum }, types: { sum: "number" } });
    expect(await enter(fill("Sum", "{{ sum }}"))).toEqual(stopped("mismatch", `not "${sum}"`));
  });

  test("is not saved where an expected value differs", async () => {
    const { enter } = app(form(field("Total", "value=10")));
    expect(await enter({ expect: { label: "Total" }, is: 11 })).toEqual(stopped("mismatch", '"10"'));
  });

  test("takes lines, reads each back before its click, and forgets it afterwards", async () => {
    const page =
      form(`${field("Amount", "id=amount maxlength=3")}<input type=hidden id=all name=all>${field("Big", "type=checkbox")}
      <button type=button onclick="document.getElementById('all').value += amount.value + ';'; amount.value = ''">Add</button>`);
    const steps = [
      { each: "lines", steps: [fill("Amount", "{{ line.amount }}"), click("Add")] },
      { if: "total > 9", steps: [{ tick: { label: "Big" } }] },
    ];
    const row = (...amounts: string[]) => ({
      values: { total: "10.00" },
      lines: amounts.map((amount) => ({ amount })),
    });
    expect(await app(page, row("1", "2")).enter(steps)).toEqual({ amount: "", all: "1;2;", big: "on" });
    expect(await app(page, row("1", "2345")).enter(steps)).toEqual(stopped("mismatch", '"234"'));
  });

  test("takes files through a hidden input and through a button", async () => {
    const { run, bodies } = app(`<form method=post action=/save enctype=multipart/form-data>
      <input type=file name=a id=a hidden><input type=file name=b id=b hidden>
      <button type=button onclick="b.click()">Attach</button><button>Save</button></form>`);
    await run({ upload: { css: "#a" }, file: "a.txt" }, { upload: { text: "Attach" }, file: "b.txt" }, SAVE);
    expect(bodies[0]).toMatch(/first file.*second file/s);
  });

  test("saves by an upload where choosing the file sends it", async () => {
    const { run, steps, bodies } = app(`<form method=post action=/save enctype=multipart/form-data>
      <input type=file name=a id=a onchange="form.submit()"></form>`);
    await run();
    await steps.perform(steps.commitStep({ save: { upload: { css: "#a" }, file: "a.txt" } }));
    expect([(await steps.answer()).writes.length, bodies[0]]).toEqual([
      1,
      expect.stringContaining("first file"),
    ]);
  });

  test.each(["http", "https"])("gives a download over %s the name that was asked for", async (scheme) => {
    const { goOn, route, home } = app("<a href=/file>Get</a>");
    route(
      "/file",
      answer(200, "report", { headers: { "content-disposition": "attachment; filename=x.pdf" } }),
    );
    expect(
      await goOn(
        { open: home.replace("http", scheme) },
        { download: { text: "Get" }, as: `{{ number }}-${scheme}.pdf` },
      ),
    ).toBeUndefined();
    expect(readFileSync(join(desk().work, `INV-7-${scheme}.pdf`), "utf8")).toBe("report");
  });

  test("is left and saved although the page asks first", async () => {
    const { run, enter } = app(
      `<body onbeforeunload="return 'Stay'" onsubmit="return confirm('Sure?')">${form(field("A"))}`,
    );
    await run(fill("A", "1"), { click: { label: "A" } });
    expect(await enter(fill("A", "2"))).toEqual({ a: "2" });
  });
});

describe("a login", () => {
  const signIn = [
    SignIn.parse({
      when: { label: "Password" },
      steps: [fill("Password", "{{secret:password}}"), click("Log in")],
    }),
  ];
  // No guard is here to fill the secret in, so the page gets its name.
  const guarded = (
    password: string,
  ) => `<body><script>document.write(sessionStorage.user ? '${form(field("A"))}' :
    '<label>Password <input type=password id=p></label><button onclick="logIn()">Log in</button>');
    function logIn() { if (p.value === "${password}") sessionStorage.user = 1; location.reload() }</script>`;

  test("types its secret into the page, although a fresh tab's address bar had the keyboard", async () => {
    await desk().act(open("browser"), { action: "key", text: "ctrl+l" });
    const { enter, steps } = app(guarded("{{secret:password}}"), { signIn });
    expect(await enter(fill("A", "1"))).toEqual({ a: "1" });
    expect(steps.signedIn).toBe(true);
  });

  test("that the app refuses stops the row", async () => {
    expect(await app(guarded("other"), { signIn }).run()).toEqual(stopped("sign_in_refused"));
  });

  test("in sessionStorage holds in a side tab, which leaves the form alone", async () => {
    const { run, goOn, steps, saved, home } = app(guarded("{{secret:password}}"), { signIn });
    await run(fill("A", "1"));
    await steps.perform({ do: "side_tab", open: true });
    const { shown } = await steps.perform({ do: "open", url: home, see: [{ label: "A" }] });
    expect(shown).toMatchObject([[{ value: "" }]]);
    await steps.perform({ do: "side_tab", open: false });
    await goOn(SAVE);
    expect(saved()).toEqual([{ a: "1" }]);
  });
});

test.each([
  ["a link", "<a href=/new target=_blank>New</a>"],
  ["a script", `<b onclick="window.open('/new')">New</b>`],
])("steps go on in the tab that %s opens", async (_, opener) => {
  const { enter, route } = app(opener + form(field("A")));
  route("/new", answer(200, form(`${field("A")}<input type=hidden name=tab value=new>`), { ms: 200 }));
  expect(await enter({ click: { text: "New" } }, fill("A", "1"))).toEqual({ a: "1", tab: "new" });
});

test("a step does not sit through animations, and the page still hears of their ends", async () => {
  const { enter } = app(
    form(`<input type=hidden id=took name=took><p id=box style="opacity: 1; transition: opacity 1s">Box</p>
      <button type=button onclick="slide()">Slide</button>
      <script>
        function slide() {
          const began = performance.now();
          let left = 4;
          const fade = () => (box.style.opacity = 1 - box.style.opacity);
          const ended = () => (--left > 0 ? fade() : (took.value = performance.now() - began < 3000));
          fade();
          setTimeout(() => box.addEventListener("transitionend", ended), 100);
        }
      </script>`),
  );
  expect(await enter(click("Slide"))).toEqual({ took: "true" });
});

test("typed keys do not overtake a page's timers, and a filled field keeps the keyboard until it is formatted", async () => {
  const delay = DELAYS["a timer of 10 ms"];
  const formatsLate = `<input name=iban aria-label=IBAN
    oninput="setTimeout(() => { if (document.activeElement === this) this.form.raw.value = value }, 40)"><input type=hidden name=raw>`;
  const { enter, bodies } = app(
    form(codeBoxes(delay) + amountField(delay).replace("autofocus", "") + formatsLate),
  );
  const saved = await enter({ type: "493817\t125075" }, { fill: { label: "IBAN" }, with: "DE02" });
  expect(saved).toMatchObject({ amount: "1.250,75", raw: "DE02" });
  expect(new URLSearchParams(bodies[0]).getAll("digit").join("")).toBe("493817");
});

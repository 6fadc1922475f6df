import { answer, form, stopped, useApps } from "./app.js";

const { app } = useApps();
const NAMES = ["Fjord Software", "Fjord Software AS", "5700 - Rent", "Ørsted"];
const choose = (option: string) => ({ choose: { css: "#field" }, option });
const options = NAMES.map((name) => `<option>${name}</option>`).join("");

/** A dropdown whose `item` is the HTML of an option `$`. It ends with an offer to create what was typed. */
const dropdown = (field: string, item: string, { search = "", create = "" } = {}) => `${field}
  <div id=popup hidden style="position:absolute;background:white;width:300px">${search}<div id=list></div></div>
  <input type=hidden id=picked name=picked><script>
  const isInput = field.matches("input");
  let timer;
  function draw(typed) {
    popup.hidden = false;
    const names = ${JSON.stringify(NAMES)}.filter((name) => name.includes(typed));
    list.innerHTML = names.map((name) => '${item}'.replace("$", name.replace(typed, "<b>$&</b>"))).join("") +
      (typed && '${create}'.replace("$", typed));
    for (const row of list.children) row.onclick = () => {
      field[isInput ? "value" : "textContent"] = picked.value = row.textContent;
      popup.hidden = true;
    };
  }
  onkeyup = ({ target }) => { clearTimeout(timer); timer = setTimeout(() => draw(target.value), 60) };
  if (!isInput) field.onclick = () => { draw(${search ? '"none yet"' : '""'}); popup.querySelector("input")?.focus() };
  </script>`;

const BOX = '<div id=field style="width:300px">Pick</div>';
const WIDGETS = {
  "a select": `<select id=field name=picked><option></option>${options}</select>`,
  "a datalist": `<input id=field name=picked list=names><datalist id=names>${options}</datalist>`,
  "a radio group": `<div id=field>${NAMES.map((name) => `<label><input type=radio name=picked value="${name}">${name}</label>`).join("")}</div>`,
  "an autocomplete": dropdown("<input id=field>", "<li>$</li>", { create: "<li>Create <b>$</b>…</li>" }),
  "an autocomplete of plain divs": dropdown("<input id=field>", "<div>$</div>", {
    create: '<div style="display:flex"><span>Create</span> <span>$</span></div>',
  }),
  "an ARIA dropdown": dropdown(BOX, "<div role=option>$</div>"),
  "a plain dropdown": dropdown(BOX, "<div>$</div>"),
  "a plain dropdown with a search box": dropdown(BOX, "<div>$</div>", {
    search: "<input>",
    create: "<div>Create <b>$</b>…</div>",
  }),
};

describe.each(Object.entries(WIDGETS))("in %s", (_, widget) => {
  test("an option is chosen by its whole label, with or without its code", async () => {
    const { enter } = app(form(widget));
    expect(await enter(choose("Fjord Software"))).toEqual({ picked: "Fjord Software" });
    expect(await enter(choose("Rent"))).toEqual({ picked: "5700 - Rent" });
  });

  test("an option that is only near stops the row, and is named", async () => {
    expect(await app(form(widget)).enter(choose("Fjord Shipping"))).toEqual(
      stopped("bad_value", 'The nearest: "Fjord Software'),
    );
  });
});

test("an entry that only repeats the typed text is no option", async () => {
  const { enter } = app(form(dropdown("<input id=field>", "<li>$</li>", { create: "<li>$</li>" })));
  expect(await enter(choose("Fjord Shipping"))).toEqual(stopped("bad_value", 'The nearest: "Fjord Software'));
  expect(await enter(choose("Ørsted"))).toEqual({ picked: "Ørsted" });
});

test("a pattern says which part of a label is the option", async () => {
  const people = "<option>abergmann (Anna Bergmann)<option>aberg (Anna Berg)";
  const { enter } = app(form(`<select id=field name=picked>${people}</select>`));
  expect(await enter(choose("Anna Berg"))).toEqual(stopped("bad_value", "is not an option"));
  expect(await enter({ ...choose("Anna Berg"), match: String.raw`\((.*)\)` })).toEqual({
    picked: "aberg (Anna Berg)",
  });
});

test.each(["a select", "an autocomplete"])("in %s a code is taken whole", async (kind) => {
  const { enter } = app(form(WIDGETS[kind]));
  expect(await enter(choose("5700"))).toEqual({ picked: "5700 - Rent" });
  expect(await enter(choose("5770"))).toEqual(stopped("bad_value", 'The nearest: "5700 - Rent"'));
});

test("a select that redraws the form and resets a field stops the next click", async () => {
  const { enter, route } = app(
    form(`<p id=slot><input aria-label=A></p><select id=field
      onchange="fetch('/part').then((answer) => answer.text()).then((html) => slot.innerHTML = html)">${options}</select>`),
  );
  route("/part", answer(200, "<input aria-label=A value=default>", { ms: 150 }));
  expect(await enter({ fill: { label: "A" }, with: "1" }, choose("Rent"))).toEqual(
    stopped("mismatch", "default"),
  );
});

test("a radio group that the page resets stops the next click", async () => {
  const { enter } = app(
    form(
      `${WIDGETS["a radio group"]}<b onclick="picked[0].checked = true">Reset</b>`.replace(
        "picked[0]",
        "document.forms[0].picked[0]",
      ),
    ),
  );
  expect(await enter(choose("Rent"), { click: { text: "Reset" } })).toEqual(
    stopped("mismatch", "Fjord Software"),
  );
});

test("a list that draws only what is in sight is scrolled to the option", async () => {
  const { enter } = app(
    form(`${BOX}<input type=hidden id=picked name=picked>
    <div id=list hidden style="height:200px;width:300px;overflow:auto"><div id=rows style="height:2000px;position:relative"></div></div><script>
    field.onclick = list.onscroll = () => {
      list.hidden = false;
      const first = Math.floor(list.scrollTop / 20);
      rows.innerHTML = Array.from({ length: Math.min(11, 100 - first) }, (_, at) =>
        '<div style="position:absolute;top:' + (first + at) * 20 + 'px">Item ' + (first + at) + "</div>").join("");
    };
    rows.onclick = ({ target }) => { field.textContent = picked.value = target.textContent; list.hidden = true };
    </script>`),
  );
  expect(await enter(choose("Item 57"))).toEqual({ picked: "Item 57" });
});

test.each([
  ["a toast", '<ul id=news style="position:fixed;right:0;bottom:0"></ul>', "<li>Fjord Shipping</li>"],
  ["a clock", '<p id=news style="position:fixed;right:0;bottom:0">12:00</p>', "Fjord Shipping"],
  ["a status beside the field", "<div id=news role=status></div>", "Fjord Shipping"],
])("%s lends no option, and hides none", async (_, place, news) => {
  const { enter } = app(
    form(
      `${place}${WIDGETS["an autocomplete of plain divs"]}<script>field.oninput = () => news.innerHTML = "${news}"</script>`,
    ),
  );
  expect(await enter(choose("Fjord Shipping"))).toEqual(stopped("bad_value", 'The nearest: "Fjord Software'));
  expect(await enter(choose("Ørsted"))).toEqual({ picked: "Ørsted" });
});

test("a dropdown that takes no keyboard has nothing typed into another field", async () => {
  const { run, goOn } = app(
    form(
      `<input id=a aria-label=A><input aria-label=B value=kept><div onmousedown="return false">${WIDGETS["a plain dropdown"]}</div>`,
    ),
  );
  expect(await run({ fill: { label: "A" }, with: "1" }, choose("Other"))).toEqual(stopped("bad_value"));
  expect(await goOn({ expect: { label: "B" }, is: "kept" })).toBeUndefined();
});

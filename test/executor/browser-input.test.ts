import { afterAll, beforeAll, expect, test } from "@jest/globals";
import fc from "fast-check";
import { click, type Desk, eventually, key, openDesk, type, underLoad } from "./desk.js";
import { amountField, codeBoxes, DELAYS } from "./eager-pages.js";
import { anyLine, HARD_LINES, RUNS } from "./texts.js";

let desk: Desk;
beforeAll(async () => {
  desk = await openDesk();
});
afterAll(() => desk.close());

const FIELD = `<textarea id=field autofocus rows=20 cols=100></textarea>`;

/** A page that logs events of these types, as `format` words them. */
const logging = (types: string, format: string) => `<script>
  log = [];
  for (const type of "${types}".split(" "))
    addEventListener(type, (e) => { log.push(${format}); if (/^key|menu/.test(type)) e.preventDefault() }, true);
</script>`;
const KEYS = logging("keydown keyup", "e.repeat ? null : (e.type === 'keydown' ? '+' : '-') + e.key");

const expectInPage = (page, expression: string, expected) =>
  eventually(async () => expect(await page.evaluate(expression)).toEqual(expected));

test("hard text arrives exactly, with one line break for each kind of line ending", async () => {
  const page = await desk.show(FIELD);
  await desk.act(type(`${HARD_LINES.join("\n")}\r\n=IF(A1<5,"<",">")\rend`));
  await expectInPage(page, "field.value", `${HARD_LINES.join("\n")}\n=IF(A1<5,"<",">")\nend`);
});

test("any Unicode text arrives exactly while every core is busy", async () => {
  const page = await desk.show(FIELD);
  const arrives = fc.asyncProperty(anyLine, async (text) => {
    await desk.act(key("ctrl+a"), type(text));
    await expectInPage(page, "field.value", text);
  });
  await underLoad(() => fc.assert(arrives, { ...RUNS, numRuns: 6, examples: [[HARD_LINES[0]!]] }));
});

test("a password field gets any text, and key events name the right characters", async () => {
  const page = await desk.show(
    `<input id=field type=password autofocus onkeydown="if (event.key !== 'Shift') keys += event.key"><script>keys = ""</script>`,
  );
  const text = `${HARD_LINES[1]}${HARD_LINES[0]}é`;
  await desk.act(type(text));
  await expectInPage(page, "[field.value, keys]", [text, text]);
});

test("a tab moves to the next field and a newline submits the form", async () => {
  await desk.show(`<form action=/sent><input name=a autofocus><input name=b><button></button></form>`);
  await desk.act(type("one\ttwo\n"));
  await eventually(() => expect(desk.site.seen.join()).toContain("/sent?a=one&b=two"));
});

test.each(Object.entries(DELAYS))(
  "no key overtakes a caret or a focus that a page moves in %s",
  async (_, delay) => {
    const page = await desk.show(`${codeBoxes(delay)}${amountField(delay).replace("autofocus", "")}`);
    await desk.act(type("493817\t125075"));
    expect(await page.evaluate("[code(), amount.value]")).toEqual(["493817", "1.250,75"]);
  },
);

test("no key overtakes a mask that first acts late in a long number", async () => {
  const page = await desk.show(`<input id=field autofocus oninput="
    if (value.length === 20) setTimeout(() => (this.value += '/'), 30)">`);
  await desk.act(type("123456789012345678904711"));
  await expectInPage(page, "field.value", "12345678901234567890/4711");
});

test("a full box is given time to pass the keyboard on, also in another site's frame", async () => {
  const inner = desk.site.page(codeBoxes("(work) => setTimeout(work, 220)"), "https");
  const page = await desk.show(`<iframe src=${inner.url}></iframe>`, "https");
  await desk.act(click(await page.at("iframe")));
  await desk.look();
  await inner.evaluate("document.querySelector('input').focus()");
  await desk.act(type("4938"));
  expect(await inner.evaluate("code()")).toBe("4938");
});

test("a search that waits for a pause in typing gets the whole text, once", async () => {
  const page =
    await desk.show(`<input autofocus oninput="clearTimeout(window.timer); timer = setTimeout(() => sought.push(value), 900)">
    <script>sought = []</script>`);
  await desk.act(type("Fjord"));
  await expectInPage(page, "sought", ["Fjord"]);
});

test("Caps Lock does not change typed text, and is still on afterwards", async () => {
  const page = await desk.show(FIELD);
  await desk.act(key("Caps_Lock"), type("aBé"), key("c"), key("Caps_Lock"), key("d"));
  await expectInPage(page, "field.value", "aBéCd");
});

test("keys work by their common names, and repeat", async () => {
  const page = await desk.show(KEYS);
  await desk.act(
    ...["enter", "ESC", "page_down", "ctrl++", "cmd+a", "F5", "ř"].map((name) => key(name)),
    key("x", 3),
  );
  const pressed = "Enter Escape PageDown Control Shift + Control a F5 ř x x x";
  await expectInPage(
    page,
    "log.filter((entry) => entry[0] === '+').map((entry) => entry.slice(1)).join(' ')",
    pressed,
  );
});

test.each([
  [key("ctrl+NoSuchKey"), /no key "NoSuchKey".*Return/],
  [click([5, 300], "hyper"), /no key "hyper"/],
  [click([1280, 300], "shift"), /0 to 1279 and y to 799/],
  [{ action: "left_click_drag", start_coordinate: [5, 300], coordinate: [5, 800] }, /off the screen/],
  [type("ab\u0008c"), /U\+0008 cannot be typed/],
])("%j fails, says what is allowed and presses nothing", async (action, reason) => {
  const page = await desk.show(logging("keydown mousedown", "e.key ?? e.type"));
  expect(await desk.call("perform", action)).toEqual({ failed: true, text: expect.stringMatching(reason) });
  await desk.act(key("z"));
  await expectInPage(page, "log", ["z"]);
});

test("a held key comes up when its time is over, and when the caller hangs up", async () => {
  const page = await desk.show(KEYS);
  await desk.act({ action: "hold_key", text: "ctrl", duration: 0.05 });
  const caller = new AbortController();
  const holding = desk.call("perform", { action: "hold_key", text: "shift", duration: 300 }, caller.signal);
  await expectInPage(page, "log.filter(Boolean)", ["+Control", "-Control", "+Shift"]);
  caller.abort();
  await expect(holding).rejects.toThrow(/abort/);
  await expectInPage(page, "log.filter(Boolean).slice(3)", ["-Shift"]);
});

test("typing stops when the caller hangs up", async () => {
  const page = await desk.show(FIELD);
  const caller = new AbortController();
  const typing = desk.call("perform", type("A".repeat(100_000)), caller.signal);
  await expectInPage(page, "field.value.length > 0", true);
  caller.abort();
  await expect(typing).rejects.toThrow(/abort/);
  await desk.act(type("z"));
  await expectInPage(page, "/^A+z$/.test(field.value) && field.value.length < 100_000", true);
});

test("each kind of click arrives as itself, and two clicks on one point stay two", async () => {
  const page = await desk.show(
    logging(
      "mousedown contextmenu",
      "e.type === 'mousedown' ? `${e.button}x${e.detail}${e.shiftKey ? ' shift' : ''}` : null",
    ),
  );
  const kinds = ["left_click", "left_click", "double_click", "triple_click", "middle_click", "right_click"];
  await desk.act(...kinds.map((action) => ({ action, coordinate: [300, 300] })), click([300, 300], "shift"));
  await expectInPage(page, "log.filter(Boolean).join()", "0x1,0x1,0x1,0x2,0x1,0x2,0x3,1x1,2x1,0x1 shift");
});

test("a triple click selects a field's text every time, so that typing replaces it", async () => {
  const page = await desk.show(
    `<input id=field value="old text" onchange="log.push(value)"><script>log = []</script>`,
  );
  const [x, y] = await page.at("#field");
  const values = Array.from({ length: 10 }, (_, index) => `INV ${index}`);
  for (const [index, value] of values.entries()) {
    await desk.act(
      { action: "triple_click", coordinate: [x + ((index * index) % 40), y] },
      type(`${value}\n`),
    );
  }
  await expectInPage(page, "log", values);
});

test("the pointer goes where it is sent, to a coordinate of 0 too", async () => {
  const page = await desk.show(logging("click", "[e.screenX, e.screenY]"));
  await desk.act(
    click([0, 400]),
    { action: "mouse_move", coordinate: [1279, 799] },
    { action: "left_click" },
  );
  await expectInPage(page, "log", [
    [0, 400],
    [1279, 799],
  ]);
  await desk.act({ action: "mouse_move", coordinate: [0, 0] });
  expect(await desk.call("perform", { action: "cursor_position" })).toMatchObject({
    text: "X=0, Y=0",
    pointer: [0, 0],
  });
});

test("scrolling goes three notches in each direction, in the pane under the pointer", async () => {
  const pane = (id: string) =>
    `<div id=${id} style="float:left;width:400px;height:400px;overflow:scroll"><div style="width:4000px;height:4000px"></div></div>`;
  const page = await desk.show(`${pane("other")}${pane("pane")}<script>pane.scrollTo(1000, 1000)</script>`);
  const coordinate = await page.at("#pane");
  await desk.act(click(coordinate), click(coordinate));
  const stops = { down: [1000, 1360], right: [1360, 1360], up: [1360, 1000], left: [1000, 1000] };
  for (const [scroll_direction, stop] of Object.entries(stops)) {
    await desk.act({ action: "scroll", scroll_direction, scroll_amount: 3, coordinate });
    await expectInPage(page, "[pane.scrollLeft, pane.scrollTop]", stop);
  }
  expect(await page.evaluate("other.scrollTop")).toBe(0);
});

test("a drag with ctrl shows Ctrl and motion on the way, and no Ctrl afterwards", async () => {
  const page = await desk.show(
    logging("mousedown mousemove mouseup", "`${e.type} ${e.buttons} ${e.ctrlKey}`"),
  );
  await desk.act({
    action: "left_click_drag",
    start_coordinate: [100, 300],
    coordinate: [600, 500],
    text: "ctrl",
  });
  await desk.act(click([700, 600]));
  const story = /mousedown 1 true,(mousemove 1 true,){2,}mouseup 0 true,.*mousedown 1 false,mouseup 0 false/;
  await eventually(async () => expect(await page.evaluate("log.join()")).toMatch(story));
});

const DRAGS = {
  left_click_drag: (start_coordinate, coordinate) => [
    { action: "left_click_drag", start_coordinate, coordinate },
  ],
  "left_mouse_down and left_mouse_up": (from, to) => [
    { action: "mouse_move", coordinate: from },
    { action: "left_mouse_down" },
    { action: "mouse_move", coordinate: to },
    { action: "left_mouse_up" },
  ],
};

test.each(Object.entries(DRAGS))("%s drops an HTML item and moves a slider", async (_name, drag) => {
  const page = await desk.show(`
    <p id=item draggable=true ondragstart="event.dataTransfer.setData('text', 'A-17')" style="width:99px">Item</p>
    <div id=tray ondragover="return false" ondrop="this.textContent = event.dataTransfer.getData('text'); return false"
      style="margin:200px 500px;width:60px;height:60px;background:#ccc"></div>
    <input id=slider type=range value=0 max=10 style="width:600px">`);
  await desk.act(...drag(await page.at("#item"), await page.at("#tray")));
  await desk.act(...drag(await page.at("#slider", 0.01), await page.at("#slider", 0.7)));
  await expectInPage(page, "[tray.textContent, slider.value]", ["A-17", "7"]);
});

test("the button stays down across calls and screenshots until it is released", async () => {
  const page = await desk.show(logging("mousedown mouseup keydown", "e.type"));
  await desk.act({ action: "mouse_move", coordinate: [300, 300] }, { action: "left_mouse_down" });
  await desk.look();
  await desk.act(key("a"));
  await expectInPage(page, "log", ["mousedown", "keydown"]);
  await desk.call("release", null);
  await expectInPage(page, "log", ["mousedown", "keydown", "mouseup"]);
});

test("a click that opens a dialog, then typing, works 20 times of 20", async () => {
  const page = await desk.show(`
    <button onclick="requestAnimationFrame(() => box.showModal())">Add</button>
    <dialog id=box><form method=dialog onsubmit="log.push(field.value); field.value = ''"><input id=field></form></dialog>
    <script>log = []</script>`);
  const button = await page.at("button");
  const names = Array.from({ length: 20 }, (_, index) => `name ${index}`);
  for (const name of names) await desk.act(click(button), type(`${name}\n`));
  await expectInPage(page, "log", names);
});

test("ctrl+l, a URL and Return work 20 times of 20, with no completion from earlier URLs", async () => {
  desk.site.route("/visit", "<h1>Visited</h1>");
  await desk.show("");
  const urls = Array.from({ length: 20 }, (_, index) => `http://typed.test/visit?${"7".repeat(20 - index)}`);
  for (const url of urls) await desk.act(key("ctrl+l"), type(url), key("Return"));
  await eventually(() => expect(desk.site.seen.filter((url) => url.includes("/visit"))).toEqual(urls));
});

test("an action after a slow navigation waits for the new page", async () => {
  desk.site.route("/slow", (_request, response) =>
    setTimeout(
      () =>
        response
          .writeHead(200, { "content-type": "text/html" })
          .end(`<form action=/late><input name=q autofocus>`),
      700,
    ),
  );
  const page = await desk.show(`<a href=/slow>Next</a>`);
  await desk.act(click(await page.at("a")), type("whole\n"));
  await eventually(() => expect(desk.site.seen.join()).toContain("/late?q=whole"));
});

import { judgeSave } from "../../rows/save.js";
import { eventually } from "../executor/desk.js";
import { answer, form, KEY, SAVE, useApps } from "./app.js";

const { app, desk } = useApps();
const FIELD = "<label>Number <input name=number></label>";
const FILL = { fill: { label: "Number" }, with: "{{ number }}" };
const BY_FETCH = `${form(FIELD)}<div id=note></div><script>onsubmit = (event) => {
  event.preventDefault();
  fetch("/save", { method: "POST", body: new URLSearchParams(new FormData(event.target)) })
    .then((answer) => answer.text()).then((html) => note.innerHTML = html) }</script>`;

async function save(page: string, served?: unknown, how: object = SAVE.click) {
  const { run, route, steps, saved } = app(page);
  if (served) route("/save", served);
  route("/login", "<input type=password>");
  await run(FILL);
  await steps.perform(steps.commitStep({ save: how }));
  return { ...judgeSave(await steps.answer()), saved: saved() };
}

describe.each([
  ["a form", form(FIELD)],
  ["a script", BY_FETCH],
])("the save of %s", (_, page) => {
  test.each([
    ["an error", answer(200, "<p class=error>Period closed"), "answered", "Period closed"],
    ["a success alert", answer(200, "<p role=alert>Invoice saved"), "answered", undefined],
    [
      "a success that names what it saved",
      answer(200, '<p role=alert class="alert-success">Saved: Printer error'),
      "answered",
      undefined,
    ],
    ["422", answer(422, "<p role=alert>Number is already taken"), "refused", "Number is already taken"],
    [
      "a sign-in page",
      answer(302, "", { headers: { location: "/login" } }),
      "turned_away",
      "The app answered 302.",
    ],
    ["429", answer(429, "Later"), "turned_away", "The app answered 429."],
    ["504", answer(504, "Gateway"), "unanswered", undefined],
    ["a slow success", answer(200, "Saved", { ms: 1200 }), "answered", undefined],
  ])("that is answered with %s is judged so", async (what, served, fate, error) => {
    // A script may show a password field for many reasons, so only a look-up can tell.
    const isUnclear = page === BY_FETCH && what === "a sign-in page";
    expect(await save(page, served)).toMatchObject(
      isUnclear ? { fate: "answered" } : { fate, error, hasKey: true },
    );
  });
});

test("a save that the browser's validation stops is refused, with the reason", async () => {
  expect(await save(form(`${FIELD}<label>Date <input required></label>`))).toMatchObject({
    fate: "refused",
    error: expect.stringContaining("Date"),
    saved: [],
  });
});

test("a save by keys is sent", async () => {
  const page = `${form(FIELD)}<script>onkeydown = (event) => {
    if (event.ctrlKey && event.key === "s") { event.preventDefault(); document.forms[0].submit() } }</script>`;
  expect(await save(page, undefined, { press: "ctrl+s" })).toMatchObject({
    fate: "answered",
    saved: [{ number: KEY }],
  });
});

describe("the fence", () => {
  const fence = { keeps: "unknown" as const, shapes: [] };

  test("keeps back a form, a draft and what a page sends as it is left", async () => {
    const { run, steps, bodies } = app(
      `${form(FIELD)}<script>onchange = () => fetch("/save", { method: "PUT", body: "draft=1" });
      onpagehide = () => { navigator.sendBeacon("/save", "left=1"); fetch("/save", { method: "POST", body: "left=2", keepalive: true }) }</script>`,
      { fence },
    );
    for (let round = 0; round < 3; round++) {
      await run(FILL, SAVE);
      expect(steps.latest.fenced).toMatch(/^PUT .*\/save$/);
      await run(FILL);
      // The next row has no fence, and its own save comes after all that the last page could send.
      expect(await app(form(FIELD)).enter(FILL)).toEqual({ number: KEY });
    }
    expect(bodies).toEqual([]);
  });

  test("lets through what the form asked for in a row that was entered", async () => {
    const page = `${form(FIELD)}<script>onchange = () => fetch("/save", { method: "POST", body: "check=1" })</script>`;
    const { run, steps, home, bodies } = app(page);
    await run(FILL);
    await steps.perform(steps.commitStep({ save: SAVE.click }));
    const { shapes } = await steps.answer();
    await app("", { fence: { ...fence, shapes } }).goOn({ open: home }, FILL, SAVE);
    expect(bodies).toEqual(["check=1", `number=${KEY}`, "check=1"]);
  });

  test("still stands after the browser has started anew", async () => {
    const { run, bodies } = app(form(FIELD), { fence });
    await run();
    const browser = () =>
      desk()
        .processes()
        .find(({ command }) => command.includes("--remote-debugging-pipe") && !command.includes("--type="));
    process.kill(browser()!.pid);
    await eventually(() => expect(browser()).toBeUndefined());
    await eventually(async () => expect(await run(FILL)).toBeUndefined());
    await run(FILL, SAVE);
    expect(bodies).toEqual([]);
  });
});

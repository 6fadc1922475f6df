import { afterAll, beforeAll, expect, test } from "@jest/globals";
import type { Form } from "../../task/form.js";
import { perform } from "../steps/outlines.js";
import { click, type Desk, eventually, key, openDesk, type } from "./desk.js";

let desk: Desk;
beforeAll(async () => {
  desk = await openDesk({ reportsForms: true });
});
afterAll(() => desk.close());

/** The form as the guard would get it: while the request to `path` has no answer yet. */
const formAt = (path: string) =>
  new Promise<Form | null>((resolve) =>
    desk.site.route(path, async (request, response) => {
      resolve(await desk.call("lastForm", `http://${request.headers.host}${request.url}`));
      response.writeHead(204).end();
    }),
  );

const invoice = (action: string) => `<form method=post action=${action}>
  <p><label>Number <input name=number value=A-1></label> <input name=empty> <input name=unseen value=x hidden>
  <p><label>Key <input type=password name=key value=hunter2></label>
  <p><label>Kind <select name=kind><option value=1>Bug<option value=2 selected>Feature</select></label>
  <table><tr><td>Amount<td><input name=amount value=12.50></table>
  <p>Supplier <span><input role=combobox value=Acme><input type=hidden name=supplier value=17></span>
  <fieldset><legend>Pay by</legend><label><input type=radio name=by value=c> Cash</label>
    <label><input type=radio name=by value=t checked> Transfer</label></fieldset>
  <p><label><input type=checkbox name=urgent checked> Urgent</label>
  <p><input placeholder=Note value=Soon>
  <p><button id=save name=commit><b>Save</b></button><button id=one name=do>One</button><button name=do>Two</button></form>`;

const FIELDS = [
  { name: "number", label: "Number", shown: "A-1" },
  { name: "kind", label: "Kind", shown: "Feature", sent: "2" },
  { name: "amount", label: "Amount", shown: "12.50" },
  { name: "supplier", label: "Supplier", shown: "Acme", sent: "17" },
  { name: "by", label: "Pay by", shown: "Transfer", sent: "t" },
  { name: "urgent", label: "Urgent", shown: "yes", sent: "on" },
  { name: "", label: "Note", shown: "Soon" },
];

function expectCentre(form: Form | null | undefined, [x, y]: number[]) {
  const [left, top, right, bottom] = form!.control!.region!;
  expect(Math.hypot((left + right) / 2 - x!, (top + bottom) / 2 - y!)).toBeLessThan(4);
}

test("a click's form is known while its request is unanswered, with the button's place on the screen", async () => {
  const [page, sent] = [await desk.show(invoice("/clicked")), formAt("/clicked")];
  const point = await page.at("#save");
  await desk.act(click(point));
  expect(await sent).toEqual({
    fields: FIELDS,
    passwords: ["key"],
    control: { label: "Save", name: "commit", region: expect.any(Array) },
  });
  expectCentre(await sent, point);
});

test("a button that shares its name is not known by it", async () => {
  const [page, sent] = [await desk.show(invoice("/shared")), formAt("/shared")];
  await desk.act(click(await page.at("#one")));
  expect((await sent)?.control).toEqual({ label: "One", region: expect.any(Array) });
});

test("Enter in a field reports what was typed, though the page stops the event and sends by script", async () => {
  const page = await desk.show(`<label>Name <input id=name></label><script>
    addEventListener("keydown", (event) => {
      event.stopImmediatePropagation();
      if (event.key === "Enter") fetch("/entered", { method: "POST", body: typeof deskhandForm });
    }, true)</script>`);
  const sent = formAt("/entered");
  await desk.act(click(await page.at("#name")), type("Ann"), key("Return"));
  expect(await sent).toMatchObject({ fields: [{ label: "Name", shown: "Ann" }], control: { label: "Name" } });
  expect(await page.evaluate("typeof deskhandForm")).toBe("undefined");
});

test("a form in a frame of another site is reported, and the form step finds its button at the same place", async () => {
  const BUTTON = "position: fixed; left: 0; top: 0; width: 100vw; height: 100vh";
  const inner = desk.site.page(
    `<form method=post action=/framed><input name=n value=1><button style="${BUTTON}">Pay</button></form>`,
  );
  const page = await desk.show(`<p>Above<p><iframe style="margin-left: 90px" src=${inner.url}></iframe>`);
  const [point, sent] = [await page.at("iframe"), formAt("/framed")];
  await inner.evaluate("new Promise(requestAnimationFrame)");
  await desk.act(click(point));
  expect(await sent).toMatchObject({ fields: [{ name: "n", shown: "1" }], control: { label: "Pay" } });
  expectCentre(await sent, point);
  expectCentre((await perform(desk, { do: "form", target: { role: "button", name: "Pay" } })).form, point);
});

test("the form step reads the same fields, and a step's choice and click are reported too", async () => {
  const page = await desk.show(invoice("/stepped"));
  const [target, point] = [{ role: "button", name: "Save" }, await page.at("#save")];
  const { form } = await perform(desk, { do: "form", target });
  expect(form).toMatchObject({ fields: FIELDS, control: { label: "Save", name: "commit" } });
  expectCentre(form, point);

  await perform(desk, { do: "choose", target: { css: "select" }, option: "Bug" });
  await eventually(async () => expect((await desk.call("lastForm", page.url))?.control?.label).toBe("Kind"));
  const sent = formAt("/stepped");
  await perform(desk, { do: "click", target });
  expect((await sent)?.fields[1]).toMatchObject({ shown: "Bug", sent: "1" });
  expectCentre(await sent, point);
});

test("a form beyond the schema's limits is cut to them", async () => {
  const fields = `<textarea name=long>${"x".repeat(5000)}</textarea>${"<input name=n value=1>".repeat(2000)}`;
  const page = await desk.show(`<form method=post action=/huge><button>Save</button>${fields}</form>`);
  const sent = formAt("/huge");
  await desk.act(click(await page.at("button")));
  expect([(await sent)?.fields.length, (await sent)?.fields[0]?.shown.length]).toEqual([500, 2000]);
});

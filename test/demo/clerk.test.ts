import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { openingText } from "../../conversation/notices.js";
import { clerk } from "../support/clerk.js";
import { startClerkDemo } from "../support/clerk-demo.js";
import { assistant, start, text, user } from "./api.js";
import { openOffice } from "./office.js";

describe("in a real browser, the clerk", () => {
  let demo;
  let office;
  beforeAll(async () => {
    demo = await startClerkDemo({ seed: 3 });
    office = await openOffice(demo);
  });
  afterAll(() => Promise.all([office?.close(), demo.close()]));
  const saved = ({ number }) => demo.app.invoices.filter((invoice) => invoice.number === number);

  test("logs in, enters the invoice, and can tell it from another on the screen", async () => {
    const invoice = demo.task.inputs;
    expect(await office.enter(invoice)).toMatchObject({ success: true });
    expect(saved(invoice)).toEqual([invoice]);
    expect(await office.judge(`The list shows invoice ${invoice.number} as saved.`)).toBe(true);
    expect(await office.judge("The list shows invoice A-1 as saved.")).toBe(false);
  });

  test("saves once despite a dialog, swapped buttons, a false timeout and short sessions", async () => {
    Object.assign(demo.app.switches, { dialog: true, swapped: true, falseTimeouts: 1 });
    const invoice = {
      number: "B/2",
      vendor: "<Smith & Co.>",
      date: "2 Jan",
      quantity: "1",
      amount: "1 200,50",
    };
    expect(await office.enter(invoice, { sessionTurns: 2 })).toMatchObject({
      success: true,
    });
    expect(saved(invoice)).toEqual([invoice]);
    expect(demo.app.counts.deletions).toBe(0);
  });
});

describe("the clerk", () => {
  const goal = "Enter invoice A-1 from Acme dated today, quantity 1, amount 2.50. Then stop.";
  const opening = (checks, words = []) =>
    user(text(openingText({ goal, now: new Date(), files: [], session: 2, words, checks })));
  const check = (passed) => ({ kind: "http", passed, detail: "GET" });
  const answer = async (...messages) => (await (await start(clerk())).send({ messages })).content.at(-1);

  test("finishes at once only where a new session's checks all pass", async () => {
    expect(await answer(opening([check(true)]))).toMatchObject({ name: "finish", input: { success: true } });
    expect(await answer(opening([check(true), check(false)]))).toMatchObject({ name: "wait" });
  });

  test.each([
    ["A person denied this.", { name: "finish", input: { success: false } }],
    ["It may be partly done.", { name: "screenshot" }],
  ])("reacts to the error %j", async (content, call) => {
    const used = assistant({ type: "tool_use", id: "a", name: "open", input: {} });
    const failed = user({ type: "tool_result", tool_use_id: "a", is_error: true, content });
    expect(await answer(opening([]), used, failed)).toMatchObject(call);
  });

  test("holds to a denial from an earlier session", async () => {
    const { input } = await answer(opening([check(false)], ["Denied the request."]));
    expect(input.success).toBe(false);
  });

  test("says so when the goal is not its own", async () => {
    await expect(answer(user(text("Book a flight.")))).rejects.toThrow("The clerk knows only the goal");
  });
});

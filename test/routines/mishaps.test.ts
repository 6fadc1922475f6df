import { describe, expect, test } from "@jest/globals";
import { click, key, open, type } from "../../demo/scripted-model/index.js";
import { mismatch } from "../../routines/cues.js";
import { isOneForm } from "../../routines/replay.js";
import { learnSignIn } from "../../routines/sign-in.js";
import { box, intentsFor, learned, load, row, screen, text } from "./paper.js";

describe("a sign-in", () => {
  const page = (code: string, banner = "Welcome") =>
    screen([...text(banner, 20, 20), ...box([20, 100, 200, 130]), ...text(code, 30, 110)], "Sign in");
  const signIn = (code: string, banner?: string) =>
    row(
      { number: code, company: "North" },
      [page("", banner), type("{{secret:otp}}"), page(code, banner), click(300, 250), screen([]), type(code)],
      { signedOut: true },
    );
  const stray = async ({ routine }, now) => mismatch(routine.steps[1], await load(routine.steps[1].cue), now);

  test("is learned from one row, for any one-time code and no other screen", async () => {
    const lesson = await learnSignIn(signIn("135790"), [], load);
    expect(await stray(lesson, page("864202"))).toBeUndefined();
    expect(await stray(lesson, page("864202", "Locked out"))).toMatch("differs");
  });

  test("is for any row, but not for another value of an input that all rows share", async () => {
    const { routine } = await learnSignIn(signIn("135790"), [], load);
    expect(intentsFor(routine, { number: "7", company: "North" })).toHaveLength(2);
    expect(() => intentsFor(routine, { number: "7", company: "South" })).toThrow("company");
  });

  test("leaves out what a second one shows to change", async () => {
    const lesson = await learnSignIn(signIn("135790", "Monday"), [signIn("222333", "Friday")], load);
    expect(await stray(lesson, page("864202", "Sunday"))).toBeUndefined();
  });
});

test.each([
  ["fields and then Save", true, (id) => [click(20, 20), type(`${id}\tx`), click(90, 90)]],
  ["a click on a button on the way", false, (id) => [type(id), click(50, 50), click(90, 90)]],
  ["a Return on the way", false, (id) => [type(`${id}\nx`), click(90, 90)]],
  ["a shortcut on the way", false, (id) => [type(id), key("ctrl+s"), click(90, 90)]],
  ["another address on the way", false, (id) => [open("http://erp.test/"), type(id), click(90, 90)]],
  ["a second window", false, (id) => [click(20, 20), screen([], "Lines"), type(id), click(90, 90)]],
])("whether a routine of %s may begin again is %s", async (_, expected, script) => {
  const routine = await learned(...["A", "B"].map((id) => row({ id }, script(id))));
  expect(isOneForm(routine)).toBe(expected);
});

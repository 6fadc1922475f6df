import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import {
  askHuman,
  click,
  finish,
  key,
  type Reply,
  reply,
  type Script,
  saveProgress,
  screenshot,
  type,
  type View,
  wait,
} from "../../demo/scripted-model/index.js";
import type { Action } from "../../task/action.js";
import { type Memory, notesFor, recall, SLOP, type Step } from "./clerk/memory.js";
import { type ShownScreen, see } from "./clerk/sight.js";
import { BOXES, FIELDS, type Invoice } from "./simple-app/look.js";

/** The goal that the clerk understands. Other sentences may follow it. */
export const CLERK_GOAL =
  "Enter invoice {{number}} from {{vendor}} dated {{date}}, quantity {{quantity}}, amount {{amount}}";

const GOAL = new RegExp(`${CLERK_GOAL.replace(/{{(\w+)}}/g, "(?<$1>.+?)")}(?:\\.? *$|\\. )`, "m");

export interface ClerkOptions {
  /** How long each reply takes. */
  delayMs?: number;
  /** With a seed, runs differ as a real model's do: by a few pixels, an extra look, other batches. */
  seed?: number;
}

/** All that one reply is decided from. */
interface Desk {
  request: View;
  invoice: Invoice;
  sight: ShownScreen;
  memory: Memory;
  /** A whole number below `sides`; the same for the same seed, invoice, turn and purpose, and 0 without a seed. */
  roll: (purpose: string, sides: number) => number;
}

/** A script that enters an invoice in the invoice app as a careful model would, going by the request alone. */
export function clerk({ delayMs = 0, seed }: ClerkOptions = {}): Script {
  return async (request) => {
    const { screenshot: image, signal } = request;
    const [sight] = await Promise.all([image && see(image), sleep(delayMs, undefined, { signal })]);
    if (request.look) return image ? judge(request.opening, sight) : screenshot();

    const invoice = invoiceIn(request.opening);
    const memory = sight && recall(request, sight);
    if (request.wantsNotes) return reply("I'll note where things stand.", saveProgress(notesFor(memory)));
    const roll = (purpose: string, sides: number) => {
      const dice = createHash("sha256").update([seed, invoice.number, request.turn, purpose].join());
      return seed === undefined ? 0 : dice.digest().readUInt32BE() % sides;
    };
    return (
      reactToNews(request, invoice) ??
      (sight && memory ? work({ request, invoice, sight, memory, roll }) : waitForPage(request))
    );
  };
}

function invoiceIn(opening: string): Invoice {
  const goal = GOAL.exec(opening);
  if (!goal) throw new Error(`The clerk knows only the goal "${CLERK_GOAL}"`);
  return z.record(z.enum(FIELDS), z.string()).parse({ ...goal.groups });
}

/** The one thing that the clerk can judge is whether the invoice that a statement names shows as saved. */
function judge(statement: string, sight: ShownScreen | undefined): Reply {
  const number = /invoice (.+?) (?:as|is) saved/i.exec(statement)?.[1];
  if (!number)
    throw new Error('The clerk can judge only statements that say "invoice NUMBER is saved" or "as saved"');
  const success = sight?.page === "found" && sight.names(number);
  const summary = `The screen ${success ? "shows" : "does not show"} invoice ${number} as saved.`;
  return reply(summary, finish(summary, { success }));
}

function giveUp(why: string): Reply {
  return reply(why, finish(why, { success: false }));
}

/** What the last message settles, whatever the screen shows. */
function reactToNews(
  { turn, opening, results, userText, history }: View,
  { number }: Invoice,
): Reply | undefined {
  if (turn === 1 && /^- \w+ passes:/m.test(opening) && !/^- \w+ does not pass:/m.test(opening)) {
    const summary = `Invoice ${number} is already saved.`;
    return reply("The checks pass, so nothing is left to do.", finish(summary));
  }
  // An opening lists the denials of earlier sessions.
  const news = [userText, ...results.map((result) => result.text)];
  if (news.some((text) => /A person denied|^- Denied /m.test(text))) {
    return giveUp(`A person denied a step, so invoice ${number} is not saved.`);
  }
  const failure = results.find((result) => result.isError);
  if (!failure) return undefined;
  const times = history.filter((turn) => turn.find((result) => result.isError)?.text === failure.text).length;
  return times > 3
    ? giveUp(`The same step keeps failing: ${failure.text}`)
    : reply("That failed. I'll look before I do anything else.", screenshot());
}

function work(desk: Desk): Reply {
  const { request, invoice, sight, memory } = desk;
  const { number, vendor } = invoice;
  const submit = (click: "credential" | "search", text: string) => [
    { click },
    { type: text },
    { key: "Return" },
  ];

  if (sight.page === "password")
    return act(desk, "The app wants me to sign in.", submit("credential", "{{secret:password}}"));
  if (sight.page === "code")
    return act(desk, "Now the one-time code.", submit("credential", "{{secret:otp}}"));
  if (sight.page === "rejected") return giveUp("The app rejected what I entered.");
  if (sight.page === "found" && memory.signedOut) {
    return act(desk, "The check was refused, so this page is stale. I'll load another.", [
      { click: "newInvoice" },
    ]);
  }
  if (sight.page === "found" && sight.names(number)) {
    const summary = `Entered invoice ${number} from ${vendor}.`;
    return reply(`The list shows invoice ${number} as saved.`, finish(summary));
  }
  if (sight.page === "missing" && sight.names(number)) {
    return act(desk, `There is no invoice ${number}, so it is safe to enter.`, [{ click: "enterIt" }]);
  }
  if (sight.page === "form" && memory.justSaved) return waitForPage(request);
  if (sight.page === "timeout" || memory.mayHaveSaved) {
    return act(
      desk,
      "The invoice may be saved already. I'll look it up rather than save it twice.",
      submit("search", number),
    );
  }
  if (sight.page !== "form") return act(desk, "I'll open a new invoice.", [{ click: "newInvoice" }]);
  if (sight.dialog) return act(desk, "A notice covers the form. I'll dismiss it.", [{ click: "dismiss" }]);
  return fillIn(desk);
}

function fillIn(desk: Desk): Reply {
  const { request, invoice, sight, memory, roll } = desk;
  const empty = FIELDS.filter((field) => !memory.typed.includes(field));
  if (empty.length > 0) {
    const fields = empty.slice(0, 3 - roll("batch", 2));
    const steps = fields.flatMap((field) => [{ click: field }, { type: invoice[field] }]);
    return act(desk, `I'll fill in the ${new Intl.ListFormat("en").format(fields)}.`, steps);
  }
  if (roll("second look", 2) === 1 && request.results.at(-1)?.name !== "screenshot") {
    return reply("One more look at the form before I save.", screenshot());
  }
  return act(desk, "The form matches the invoice. I'll save it.", [{ click: sight.save }]);
}

/** Sends what is left of a plan. Where nothing is, the page has yet to react. */
function act({ request, sight, memory, roll }: Desk, narration: string, plan: Step[]): Reply {
  const actions = memory.restOf(plan).map((step): Action => {
    if ("type" in step) return type(step.type);
    if ("key" in step) return key(step.key);
    const [x, y] = sight.middleOf(BOXES[step.click]);
    const off = (axis: string) => ((roll(step.click + axis, 2 * SLOP + 1) + SLOP) % (2 * SLOP + 1)) - SLOP;
    const coordinate: [number, number] = [x + off("x"), y + off("y")];
    // Before typing, a triple click selects whatever the field holds.
    return plan.length > 1 ? { action: "triple_click", coordinate } : click(...coordinate);
  });
  if (actions.length === 0) return waitForPage(request);
  return reply(narration, ...actions, ...(roll("screenshot", 3) === 1 ? [screenshot()] : []));
}

/** Waits twice as long each time, for about half a minute in all, and then asks. */
function waitForPage({ history }: View): Reply {
  const waits = history.length - 1 - history.findLastIndex(([first]) => first?.name !== "wait");
  return waits < 5
    ? reply("The page isn't ready. I'll wait.", wait(2 ** waits))
    : reply("Nothing is moving.", askHuman("The invoice app does not respond. Can you have a look?"));
}

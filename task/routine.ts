import { z } from "zod";
import { Action, Region } from "./action.js";
import { Hash } from "./log.js";
import { Window } from "./screen.js";

/** What the screen must show before a step. A plain recording is a cue that leaves nothing out. */
export const Cue = z.object({
  /** A PNG of the whole display, among the blobs of `task`. */
  image: Hash,
  task: z.string(),
  /** In its title, `*` stands for anything. */
  window: Window,
  /** Where rows differ. Nothing is compared here. */
  free: z.array(Region).default([]),
  /** Where a list may have grown. More may show here, but nothing may be gone. */
  growing: z.array(Region).default([]),
});
export type Cue = z.infer<typeof Cue>;

/** What a step does, in native pixels. An approval is a step, so that a routine asks where the model did. */
export const Deed = z.union([Action, z.object({ action: z.literal("request_approval") })]);
export type Deed = z.infer<typeof Deed>;

/** An `output` that a routine can give: text fields that only repeat inputs. */
export const Echo = z.record(z.string(), z.string());

/** `cue` is absent in the middle of a `type`. `waitMs` is how long the model chose to wait before it. */
export const Move = z.object({ deed: Deed, cue: Cue.optional(), waitMs: z.number() });
export type Move = z.infer<typeof Move>;

/** How the model did one row. */
export const Example = z.object({
  /** Those that the model was shown. */
  inputs: z.record(z.string(), z.string()),
  /** Those of them that are part of the task's `open`. */
  opened: z.array(z.string()),
  /** Those of them that all rows of its table share. */
  shared: z.array(z.string()),
  /** The app had a record of it already, with other values. */
  existed: z.boolean(),
  /** What it did first, where that was to sign in. It is learned apart, since most rows do without. */
  signIn: z.array(Move),
  moves: z.array(Move),
  /** The window in which it finished. */
  end: Window,
  output: Echo.optional(),
});
export type Example = z.infer<typeof Example>;

/** Constant text and inputs, in order. */
export const Template = z.array(z.union([z.string(), z.object({ input: z.string() })]));
export type Template = z.infer<typeof Template>;

/** Every template that explains what was typed. Where they give a row different texts, nobody knows which is right. */
export const Readings = z.array(Template);
export type Readings = z.infer<typeof Readings>;

export const Step = z.object({
  deed: Deed,
  /** The pieces of the text of a `type`, or of the target of an `open`, which take the place of the deed's own. */
  text: z.array(Readings),
  cue: Cue,
  /** What it clicks on, which must look the same wherever that is. */
  targets: z.array(Region),
  waitMs: z.number(),
});
export type Step = z.infer<typeof Step>;

export const Routine = z.object({
  /** Inputs that were the same in all learned rows. What they do is unknown, so they may not change. */
  fixed: z.record(z.string(), z.string()),
  /** The inputs that it types, each with the traits that its values have had. */
  traits: z.record(z.string(), z.array(z.string())),
  /** Whether it was learned on records that were there already. If not, it would enter such a row twice. */
  updates: z.boolean(),
  steps: z.array(Step),
  /** Absent where the routine only signs in. */
  finish: z.object({ window: Window, output: z.record(z.string(), Readings).optional() }).optional(),
});
export type Routine = z.infer<typeof Routine>;

/** What is in doubt where all that is known is that a replay was under way. */
export const ALL_STEPS = "the steps of the routine";

import { createHash } from "node:crypto";
import { afterEach, jest } from "@jest/globals";
import sharp from "sharp";
import { createAsk } from "../../activities/model/ask.js";
import type { Catalog } from "../../conversation/catalog.js";
import { createSessionConfig } from "../../conversation/session-config.js";
import {
  type ScriptedModel,
  type ScriptedModelOptions,
  startScriptedModel,
} from "../../demo/scripted-model/index.js";
import type { Size } from "../../task/action.js";
import { Event, type EventOf, type Image, type Part, textPart } from "../../task/log.js";
import type { SessionConfig } from "../../task/session-config.js";
import { Spec, type TaskFile } from "../../task/spec.js";
import { NO_USAGE } from "../../task/status.js";
import { CLOUDS } from "../support/clouds.js";

// The SDK warns on every request to a model that is near its end.
jest.spyOn(console, "warn").mockImplementation(() => {});

export const CATALOG: Catalog = { provider: "anthropic", custom: {} };

export function specOf(task: Partial<TaskFile> = {}) {
  return Spec.parse({ goal: "Enter the invoice.", ...task });
}

export function configOf(task: Partial<TaskFile> = {}, catalog: Partial<Catalog> = {}) {
  return createSessionConfig(specOf(task), { ...CATALOG, ...catalog });
}

const blobs = new Map<string, Uint8Array>();

export function storeImage(data: Uint8Array, size: Size): Image {
  const hash = createHash("sha256").update(data).digest("hex");
  blobs.set(hash, data);
  return { type: "image", hash, mediaType: "image/png", bytes: data.length, ...size };
}

export async function loadImage({ hash }: Image) {
  return blobs.get(hash)!;
}

const screens = new Map<string, Image>();

/** A real PNG of one shade. */
export async function screen(size: Size, shade = 0) {
  const key = JSON.stringify([size, shade]);
  if (!screens.has(key)) {
    const background = { r: shade, g: shade, b: shade };
    const png = await sharp({ create: { ...size, channels: 3, background } })
      .png({ compressionLevel: 1 })
      .toBuffer();
    screens.set(key, storeImage(png, size));
  }
  return screens.get(key)!;
}

/** An event as the store would give it back. */
function stored(event: Event) {
  return Event.parse(JSON.parse(JSON.stringify(event)));
}

export function sessionOf(config: SessionConfig, parts: Part[] = [textPart("Enter the invoice.")]) {
  const start = stored({ kind: "session", number: 1, terms: config, parts, words: [] }) as EventOf<"session">;
  const events: Event[] = [];
  return { start, events, add: (...more: Event[]) => void events.push(...more.map(stored)) };
}
export type TestSession = ReturnType<typeof sessionOf>;

/** Adds a turn of one click, whose result is `parts`, without asking a model. */
export function addTurn(session: TestSession, parts: Part[], reply: Partial<EventOf<"reply">> = {}) {
  const turn = session.events.filter((event) => event.kind === "reply").length + 1;
  const id = `toolu_${turn}`;
  const name = "left_click";
  session.add(
    {
      kind: "reply",
      turn,
      content: [{ type: "tool_use", id, name, toolset_name: "computer", input: {} }],
      calls: [{ id, name, toolset: "computer", intent: { kind: "action", action: { action: name } } }],
      narration: "",
      usage: NO_USAGE,
      requestBytes: 0,
      ms: 0,
      ...reply,
    },
    { kind: "results", results: [{ call: id, failed: false, parts }], ms: 0 },
  );
}

const running: ScriptedModel[] = [];

/** A scripted model that is closed after the test, which fails if the model refused a request. */
export async function scripted(
  script: ScriptedModelOptions["script"],
  options: Partial<ScriptedModelOptions> = {},
) {
  const model = await startScriptedModel({ script, platforms: CLOUDS, ...options });
  running.push(model);
  return model;
}

afterEach(async () => {
  const models = running.splice(0);
  await Promise.all(models.map((model) => model.close()));
  const refusals = models.flatMap((model) => model.refusals);
  if (refusals.length > 0) throw new Error(`The model refused: ${JSON.stringify(refusals)}`);
});

/** Asks for a session's next turn and logs what came of it. */
export function talker(
  ...[api, provider = "anthropic"]: [Parameters<typeof createAsk>[0], Catalog["provider"]?]
) {
  const ask = createAsk(api, provider);
  return async (session: TestSession, signal = new AbortController().signal) => {
    const event = await ask(session, loadImage, signal);
    const turn = session.events.filter(({ kind }) => kind === "reply").length + 1;
    session.add(event.kind === "reply" ? { ...event, turn } : event);
    return event;
  };
}

export function talkTo(model: ScriptedModel) {
  return talker({ apiKey: model.apiKey, baseUrl: model.url });
}

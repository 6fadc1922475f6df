import { parseBody, type Request } from "./body.js";
import { checkMarks } from "./cache.js";
import { clear } from "./clearing.js";
import { measureImages } from "./images.js";
import { MODELS } from "./models.js";
import type { Arrival, Platform } from "./platforms.js";
import { readPrompt, tokensOf } from "./prompt.js";
import { demand, Refusal } from "./refusal.js";
import { checkRules } from "./rules.js";
import { checkSignatures } from "./thinking.js";

/** Puts a request through every rule of the API. Gives it with the prompt that the model would read. */
export async function admit(platform: Platform, arrival: Arrival) {
  const { json, betas, version } = platform.unwrap(arrival);
  const body = parseBody(json);
  const name = platform.modelId.exec(body.model)?.[1] ?? "";
  const listed = MODELS.get(name);
  if (!listed) throw new Refusal(`model: ${body.model}`, 404);
  const model = { ...listed, computers: [...listed.computers, ...(platform.olderComputers?.(name) ?? [])] };
  demand(version, "anthropic_version", "is required");
  platform.checkVersion?.(version, model);
  const request: Request = { body, betas, model, platform };
  checkRules(request);

  const images = await measureImages(request);
  const sent = readPrompt(body, images);
  checkMarks(sent);
  const place = checkSignatures(sent, request);
  const [clearing] = body.context_management?.edits ?? [];
  const { parts, report } = clearing ? clear(sent, clearing) : { parts: sent, report: undefined };
  if (tokensOf(parts) > model.contextTokens) {
    throw new Refusal(`prompt is too long: ${tokensOf(parts)} tokens > ${model.contextTokens} maximum`);
  }
  return { request, parts, place, report, images: images.size };
}

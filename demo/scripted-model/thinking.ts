import type { Request } from "./body.js";
import { hash, type Part } from "./prompt.js";
import { demand } from "./refusal.js";

/** Where a thinking block stands: after this prompt, thinking aside, and after this earlier thinking block. */
export interface Place {
  prefix: string;
  previous: string;
}

/** A signature carries all that is needed to check it, so the server keeps nothing and may be restarted. */
export function sign(thinking: string, { prefix, previous }: Place): string {
  return [prefix, previous, hash(thinking, prefix, previous)].join(".");
}

/** Checks each thinking block against its signature, and gives the place of the next one. */
export function checkSignatures(parts: Part[], { model }: Request): Place {
  const place: Place = { prefix: "", previous: "" };
  for (const { block, path, digest } of parts) {
    if (block?.type !== "thinking") {
      place.prefix = hash(place.prefix, digest);
      continue;
    }
    const [prefix = "", previous = "", seal = ""] = block.signature.split(".");
    const invalid = "Invalid `signature` in `thinking` block";
    demand(block.signature === sign(block.thinking, { prefix, previous }), path, invalid);
    // The oldest blocks may be left out, so the first one that is present may follow any other.
    const inPlace = prefix === place.prefix && (place.previous === "" || previous === place.previous);
    demand(
      inPlace || !model.bindsThinking,
      path,
      `${invalid}. The block is bound to a different conversation.`,
    );
    place.previous = seal;
  }
  return place;
}

/** Whether the reply has a thinking block, and whether that block shows its text. */
export function thinkingMode({ body, model }: Request): "off" | "hidden" | "shown" {
  if (body.thinking) return "shown";
  return model.thinks === "always" ? "hidden" : "off";
}

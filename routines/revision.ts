import { z } from "zod";
import type { Routine } from "../task/routine.js";

const Outline = z.looseObject({ parts: z.array(z.looseObject({ name: z.unknown() })) });

/**
 * Completes a revised routine with whatever the model left out, taken from its latest routine. No schema has checked it
 * yet.
 */
export function fillOmitted(written: unknown, latest: Routine | undefined): unknown {
  const revision = Outline.safeParse(written).data;
  if (!revision || !latest) return written;
  const parts = revision.parts.map((part) => ({
    ...latest.parts.find(({ name }) => name === part.name),
    ...part,
  }));
  return { ...latest, ...revision, parts };
}

import { appNames } from "../task/apps.js";
import { hasScheme } from "../task/page-step.js";
import type { Target } from "../task/routine.js";

/** Where steps work: in a page of the browser, or in the windows of other apps. */
export type Surface = "browser" | "desktop";

/**
 * The surface that an `open` leads to. A bare name is a page if the task opens a URL, and otherwise a file or an app.
 */
export function surfaceOfOpen(target: string, home: string | undefined, apps?: string[]): Surface {
  if (target === "") return home === undefined ? "browser" : surfaceOfOpen(home, undefined);
  if (hasScheme(target) || target === "browser") return "browser";
  const isLocal = target.startsWith("~/") || appNames(apps).includes(target);
  return isLocal || !hasScheme(home ?? "") ? "desktop" : "browser";
}

export function surfaceOfTarget({ image }: Target): Surface {
  return image === undefined ? "browser" : "desktop";
}

import { expect } from "@jest/globals";
import axe from "axe-core";
import type { Page } from "playwright-core";

const LOOKS = [
  { colorScheme: "dark", width: 375 },
  { colorScheme: "light", width: 1280 },
] as const;

/** Checks a page as it is, on a phone in the dark and on a desk: WCAG AA, and nothing out of sight to the side. */
export async function expectAccessible(page: Page): Promise<void> {
  await page.evaluate(axe.source);
  for (const { colorScheme, width } of LOOKS) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 900 });
    const faults = await page.evaluate(async () => {
      const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
      const { violations } = await window["axe"].run({
        runOnly,
        preload: false,
        resultTypes: ["violations"],
      });
      const boxes = [document.documentElement, ...document.querySelectorAll(".sheet")];
      return [
        ...violations.flatMap(({ id, nodes }) =>
          nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
        ),
        ...boxes.flatMap((box) => (box.scrollWidth > box.clientWidth ? `${box.tagName} is too wide` : [])),
      ];
    });
    expect({ colorScheme, width, faults }).toEqual({ colorScheme, width, faults: [] });
  }
}

import type { Target } from "../../../../task/routine.js";
import { type Content, type Contents, listContents } from "./contents.js";
import { createControls, isSecret } from "./controls.js";
import { readDataTable } from "./data-table.js";
import { createFinder } from "./finder.js";
import { findModal } from "./modal.js";
import { createNames } from "./names.js";
import { sourceOfCall } from "./source.js";
import { readGrid } from "./table.js";
import { createTargeting } from "./targeting.js";

/** What one frame shows, as an object that stays in the page. */
export interface Survey {
  /** Each item has up to `choices` targets, each of which matches only that item in this frame. */
  describe(choices: number): {
    items: { content: Content; targets: Target[]; isInTable: boolean }[];
    omitted: Contents["omitted"];
    isModal: boolean;
  };
  elementAt(index: number): Element | undefined;
  /** Whether a target that is meant for another frame would match something in this one. */
  matches(target: Target, hidden: boolean): boolean;
}

const PARTS = {
  createControls,
  createFinder,
  createNames,
  createTargeting,
  findModal,
  isSecret,
  listContents,
  readDataTable,
  readGrid,
};

function survey(parts: typeof PARTS): Survey {
  const names = parts.createNames();
  const finder = parts.createFinder(names);
  const { targetsFor, valueTargetsFor, isStable } = parts.createTargeting(names, finder);
  const modal = parts.findModal(names);
  const { items, omitted } = parts.listContents(modal.length > 0 ? modal : [document.documentElement], {
    names,
    isStable,
    isSecret: parts.isSecret,
    controlOf: parts.createControls(names, parts.isSecret),
    tableOf: (element) => parts.readDataTable(element, names, parts.readGrid),
  });

  function targetsOf({ content, element }: Contents["items"][number], choices: number): Target[] {
    if (!element) return [];
    if ("text" in content) return valueTargetsFor(element, content.caption);
    const targets: Target[] = [];
    for (const target of targetsFor(element)) if (targets.push(target) === choices) break;
    return targets;
  }

  return {
    describe: (choices) => ({
      items: items.map((item) => ({
        content: item.content,
        isInTable: item.isInTable,
        targets: targetsOf(item, choices),
      })),
      omitted,
      isModal: modal.length > 0,
    }),
    elementAt: (index) => items[index]?.element,
    matches: (target, hidden) => finder.all(target, hidden).length > 0,
  };
}

/** An expression whose value is the frame's `Survey`. */
export const SURVEY = sourceOfCall(survey, PARTS);

import type { Shown } from "../task/page-step.js";
import { describeTarget, type Target } from "../task/routine.js";
import { brief } from "../task/text.js";
import { containsWholeWords, plainText } from "../task/values.js";

/** A value that was entered, and must still be there before each click. */
interface Entered {
  target: Target;
  wanted: string;
  isShownIn(shown: Shown): boolean;
  /** A click came after the value was entered, and may have removed its field. */
  mayBeGone: boolean;
}

/** The values that steps have entered into a form, kept so that they can be read back. */
export class EnteredValues {
  private all: Entered[] = [];

  get targets(): Target[] {
    return this.all.map(({ target }) => target);
  }

  remember(target: Target, wanted: string, isShownIn: Entered["isShownIn"]): void {
    this.forget(target);
    this.all.push({ target, wanted, isShownIn, mayBeGone: false });
  }

  forget(target: Target): void {
    this.all = this.all.filter((entered) => !isSameTarget(entered.target, target));
  }

  clear(): void {
    this.all = [];
  }

  /**
   * Forgets the fields outside the browser. Those are read back by clicking where they were filled, which is unsafe
   * after any other input.
   */
  forgetImages(): void {
    this.all = this.all.filter(({ target }) => target.image === undefined);
  }

  noteClick(): void {
    for (const entered of this.all) entered.mayBeGone = true;
  }

  /**
   * Enters one line of a row. Its values are forgotten if a click followed them. Otherwise they are read back with the
   * rest of the form.
   */
  async forLine(enter: () => Promise<void>): Promise<void> {
    const before = new Set(this.all);
    await enter();
    this.all = this.all.filter((entered) => before.has(entered) || !entered.mayBeGone);
  }

  /**
   * Describes the first value that the page shows wrongly at `targets`, if any. Fields that a click has removed are
   * forgotten.
   */
  findMismatch(shown: Shown[][]): string | undefined {
    for (const [index, entered] of this.all.entries()) {
      const matches = shown[index] ?? [];
      const field = describeTarget(entered.target);
      if (!matches[0] && !entered.mayBeGone)
        return `The ${entered.target.image ? "screen" : "page"} no longer shows ${field}.`;
      if (matches[0] && !matches.some((one) => entered.isShownIn(one)))
        return describeMismatch(field, matches[0].value, entered.wanted);
    }
    this.all = this.all.filter((_, index) => shown[index]?.length);
    return undefined;
  }
}

function isSameTarget(one: Target, other: Target): boolean {
  return one.image === other.image && describeTarget(one) === describeTarget(other);
}

export function describeMismatch(what: string, shown: string, wanted: string): string {
  const [holds, meant] = [shown, wanted].map((value) => JSON.stringify(brief(value, 200)));
  return `${what.replace(/^t/, "T")} holds ${holds}, not ${meant}.`;
}

/** A dropdown may add an arrow to the label, keep only the option's name or code, or show it beside an empty input. */
export function showsChoice({ value, around = "" }: Shown, label: string, option: string): boolean {
  const bare = (text: string) => plainText(text).replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, "");
  if (label === "" || plainText(value) !== "")
    return value.split("\n").some((line) => [label, option].map(bare).includes(bare(line)));
  return containsWholeWords(plainText(around), label);
}

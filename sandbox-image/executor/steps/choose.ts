import { distance } from "fastest-levenshtein";
import type { PageStep } from "../../../task/page-step.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import { extractMatch, matchOptions, plainText } from "../../../task/values.js";
import { blur, selectAll, selectOption } from "./dom/elements.js";
import { findOffers, offerAt, scrollOffers } from "./dom/offers.js";
import { click, focusAndSelect, insert, press } from "./input.js";
import { StepBlocked } from "./obstacle.js";
import type { Match, StepPage } from "./step-page.js";

const NEAREST_SHOWN = 5;

/** Enough for a few thousand options. */
const MAX_SCROLLS = 300;

/** If the whole text finds nothing, searches for prefixes of these lengths show which options exist. */
const PREFIX_LENGTHS = [3, 1];

/** Appending this to an option gives a text that no real option has. */
const NONSENSE = "qzx";

/** Chooses in a select, an autocomplete or a dropdown that opens on a click. Returns the option's label. */
export async function choose(
  stepPage: StepPage,
  { target, option, match }: Extract<PageStep, { do: "choose" }>,
  offersAnyText: Map<string, boolean>,
): Promise<string> {
  const field = await stepPage.one(target);
  const choice = new Choice(stepPage, field, target, option, match, offersAnyText);
  return field.options ? choice.fromOwnOptions(field.options) : choice.fromOffers();
}

class Choice {
  /** Every option label that the field has shown. */
  private readonly offered = new Set<string>();
  private readonly searched: string[] = [];

  constructor(
    private readonly stepPage: StepPage,
    private readonly field: Match,
    private readonly target: Target,
    private readonly option: string,
    private readonly match: string | undefined,
    /** For each field that was tested, whether it offers any typed text as a new record to create. */
    private readonly offersAnyText: Map<string, boolean>,
  ) {}

  async fromOwnOptions(labels: string[]): Promise<string> {
    const { stepPage, field } = this;
    const index = this.indexIn(labels);
    const label = labels[index];
    if (label === undefined) throw this.notOnOffer();
    if (field.kind !== "select") return this.typeIn(label);
    stepPage.signal.throwIfAborted();
    if (!(await field.locator.evaluateAll(selectOption, index)))
      throw new StepBlocked(
        "no_option",
        `${JSON.stringify(label)} is disabled in ${describeTarget(this.target)}.`,
      );
    await stepPage.settle(0);
    return label;
  }

  async fromOffers(): Promise<string> {
    const { stepPage, field, option } = this;
    if (field.kind === "text" && plainText(option) === "") return this.typeIn("");
    await field.locator.evaluateAll(findOffers, true);
    if (field.kind === "text") {
      await focusAndSelect(stepPage, field, this.target);
    } else {
      // A dropdown may not take the focus. The field that had it must not be mistaken for the dropdown's search box.
      await field.frame.evaluate(blur);
      // A group of radio buttons shows its options already.
      const label =
        (await this.takeOffer()) ?? (await click(stepPage, field.locator).then(() => this.takeOffer()));
      if (label !== undefined) return label;
    }
    // A dropdown that has opened may have a search box.
    for (const text of new Set([option, ...PREFIX_LENGTHS.map((length) => option.slice(0, length))])) {
      if (!(await this.search(text))) break;
      // If the field may only be echoing the typed text, search without the last character. A real option is still
      // offered then.
      if (text === option && (await this.mayOnlyBeEchoed()) && !(await this.search(text.slice(0, -1)))) break;
      const label = await this.takeOffer();
      if (label !== undefined) return label;
    }
    const late = await stepPage.retryUntilFound(async () =>
      this.offered.size > 0 ? null : this.takeOffer(),
    );
    if (typeof late === "string") return late;
    throw this.notOnOffer();
  }

  /** Types into the focused field. Returns false if no field has the focus. */
  private async search(text: string): Promise<boolean> {
    if (!(await this.field.frame.evaluate(selectAll))) return false;
    this.searched.push(plainText(text));
    await insert(this.stepPage, text, { lastAsKey: true });
    await this.stepPage.settle(2);
    return true;
  }

  /** Whether the option, which was just searched for, may be on offer only because it was typed. */
  private async mayOnlyBeEchoed(): Promise<boolean> {
    const { field, option, offersAnyText } = this;
    const isOffered = async (text: string) =>
      (await field.locator.evaluateAll(findOffers, false)).some(
        (label) => plainText(label) === plainText(text),
      );
    const name = `${URL.parse(field.frame.url())?.origin} ${describeTarget(this.target)}`;
    if (offersAnyText.get(name) === false || !(await isOffered(option))) return false;
    if (!offersAnyText.has(name)) {
      offersAnyText.set(name, (await this.search(option + NONSENSE)) && (await isOffered(option + NONSENSE)));
      await this.search(option);
    }
    return offersAnyText.get(name) === true;
  }

  private async typeIn(text: string): Promise<string> {
    await focusAndSelect(this.stepPage, this.field, this.target);
    await insert(this.stepPage, text);
    await press(this.stepPage, "Tab");
    return text;
  }

  /** Clicks the option if the field is showing it, scrolling the list as needed. */
  private async takeOffer(): Promise<string | undefined> {
    const { stepPage, field } = this;
    for (let scrolls = 0; scrolls < MAX_SCROLLS; scrolls++) {
      const labels = await field.locator.evaluateAll(findOffers, false);
      const index = this.indexIn(labels);
      const offer = index < 0 ? null : (await field.frame.evaluateHandle(offerAt, index)).asElement();
      if (offer) {
        await click(stepPage, offer).finally(() => offer.dispose());
        return labels[index];
      }
      if (!(await field.frame.evaluate(scrollOffers))) break;
      await stepPage.settle(2);
    }
    return undefined;
  }

  /** The option's index among the labels, or -1 if none matches. */
  private indexIn(labels: string[]): number {
    for (const label of labels) this.offered.add(plainText(label));
    const matches = matchOptions(
      this.option,
      labels.map((label) => extractMatch(label, this.match)),
    );
    if (matches.length <= 1) return matches[0] ?? -1;
    const which = matches
      .slice(0, NEAREST_SHOWN)
      .map((index) => JSON.stringify(plainText(labels[index] ?? "")));
    throw new StepBlocked(
      "no_option",
      `${JSON.stringify(this.option)} fits several options of ${describeTarget(this.target)}: ${which.join(", ")}.`,
    );
  }

  /** Whether a label only repeats what was typed, as "Create X" does. Such a label is not worth suggesting. */
  private isEcho(label: string): boolean {
    const { searched, offered } = this;
    if (searched.includes(label) && searched.filter((text) => offered.has(text)).length > 1) return true;
    return searched.some(
      (text) =>
        label.includes(text) &&
        searched.some((other) => other !== text && offered.has(label.replace(text, () => other))),
    );
  }

  private notOnOffer(): StepBlocked {
    const wanted = plainText(this.option).toLowerCase();
    // A label is compared as a whole, by its start (a code) and by its end (a name).
    const editDistance = (label: string) =>
      Math.min(
        ...[label, label.slice(0, wanted.length), label.slice(-wanted.length)].map((piece) =>
          distance(piece.toLowerCase(), wanted),
        ),
      );
    const nearest = [...this.offered]
      .filter((label) => label !== "" && !this.isEcho(label))
      .map((label) => ({ label, editDistance: editDistance(label) }))
      .toSorted((a, b) => a.editDistance - b.editDistance)
      .slice(0, NEAREST_SHOWN)
      .map(({ label }) => JSON.stringify(label));
    const others = nearest.length > 0 ? `The nearest: ${nearest.join(", ")}.` : "It offers nothing.";
    const what = describeTarget(this.target);
    return new StepBlocked(
      nearest.length > 0 ? "no_option" : "no_offer",
      `${JSON.stringify(this.option)} is not an option of ${what}. ${others}`,
    );
  }
}

import { distance } from "fastest-levenshtein";
import type { PageStep } from "../../../task/page-step.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import { matchOptions, extractMatch, plainText } from "../../../task/values.js";
import { blur, selectAll, selectOption } from "./dom/elements.js";
import { findOffers, offerAt, scrollOffers } from "./dom/offers.js";
import { click, enter, insert, press } from "./input.js";
import { Obstructed } from "./obstacle.js";
import type { Match, StepPage } from "./step-page.js";

const NEAREST_SHOWN = 5;

/** Enough for some thousand options. */
const MAX_SCROLLS = 300;

/** Where the whole text finds nothing, searches for its first few characters show what there is. */
const STEM_LENGTHS = [3, 1];

/** Added to an option, this gives a text that no real option has. */
const NONSENSE = "qzx";

/** Chooses in a select, an autocomplete or a dropdown that opens on a click. Returns the option's label. */
export async function choose(
  scene: StepPage,
  { target, option, match }: Extract<PageStep, { do: "choose" }>,
  offersAnyText: Map<string, boolean>,
): Promise<string> {
  const field = await scene.one(target);
  const choice = new Choice(scene, field, target, option, match, offersAnyText);
  return field.options ? choice.fromOwnOptions(field.options) : choice.fromOffers();
}

class Choice {
  /** Every label that was on offer. */
  private readonly offered = new Set<string>();
  private readonly searched: string[] = [];

  constructor(
    private readonly scene: StepPage,
    private readonly field: Match,
    private readonly target: Target,
    private readonly option: string,
    private readonly match: string | undefined,
    /** For each field that was tried, whether it offers whatever is typed, as a record to create. */
    private readonly offersAnyText: Map<string, boolean>,
  ) {}

  async fromOwnOptions(labels: string[]): Promise<string> {
    const { scene, field } = this;
    const index = this.indexIn(labels);
    const label = labels[index];
    if (label === undefined) throw this.notOnOffer();
    if (field.kind !== "select") return this.typeIn(label);
    scene.signal.throwIfAborted();
    if (!(await field.locator.evaluateAll(selectOption, index)))
      throw new Obstructed(
        "no_option",
        `${JSON.stringify(label)} is disabled in ${describeTarget(this.target)}.`,
      );
    await scene.settle(0);
    return label;
  }

  async fromOffers(): Promise<string> {
    const { scene, field, option } = this;
    if (field.kind === "text" && plainText(option) === "") return this.typeIn("");
    await field.locator.evaluateAll(findOffers, true);
    if (field.kind === "text") {
      await enter(scene, field, this.target);
    } else {
      // A dropdown may leave the keyboard where it is, and that field must not be taken for its search box.
      await field.frame.evaluate(blur);
      // A group of radio buttons shows its options already.
      const label =
        (await this.takeOffer()) ?? (await click(scene, field.locator).then(() => this.takeOffer()));
      if (label !== undefined) return label;
    }
    // A dropdown that has opened may have a search box.
    for (const text of new Set([option, ...STEM_LENGTHS.map((length) => option.slice(0, length))])) {
      if (!(await this.search(text))) break;
      // An option that is real is also offered for a part of its label.
      if (text === option && (await this.mayOnlyBeEchoed()) && !(await this.search(text.slice(0, -1)))) break;
      const label = await this.takeOffer();
      if (label !== undefined) return label;
    }
    const late = await scene.patiently(async () => (this.offered.size > 0 ? null : this.takeOffer()));
    if (typeof late === "string") return late;
    throw this.notOnOffer();
  }

  /** False where no field has the keyboard. */
  private async search(text: string): Promise<boolean> {
    if (!(await this.field.frame.evaluate(selectAll))) return false;
    this.searched.push(plainText(text));
    await insert(this.scene, text, { lastAsKey: true });
    await this.scene.settle(2);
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
    await enter(this.scene, this.field, this.target);
    await insert(this.scene, text);
    await press(this.scene, "Tab");
    return text;
  }

  /** Clicks the option if it is among those that the field has brought up. */
  private async takeOffer(): Promise<string | undefined> {
    const { scene, field } = this;
    for (let scrolls = 0; scrolls < MAX_SCROLLS; scrolls++) {
      const labels = await field.locator.evaluateAll(findOffers, false);
      const index = this.indexIn(labels);
      const offer = index < 0 ? null : (await field.frame.evaluateHandle(offerAt, index)).asElement();
      if (offer) {
        await click(scene, offer).finally(() => offer.dispose());
        return labels[index];
      }
      if (!(await field.frame.evaluate(scrollOffers))) break;
      await scene.settle(2);
    }
    return undefined;
  }

  /** -1 where none of them is the option. */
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
    throw new Obstructed(
      "no_option",
      `${JSON.stringify(this.option)} fits several options of ${describeTarget(this.target)}: ${which.join(", ")}.`,
    );
  }

  /** An entry such as "Create X" repeats whatever was typed, and is no option to suggest. */
  private isEcho(label: string): boolean {
    const { searched, offered } = this;
    if (searched.includes(label) && searched.filter((text) => offered.has(text)).length > 1) return true;
    return searched.some(
      (text) =>
        label.includes(text) &&
        searched.some((other) => other !== text && offered.has(label.replace(text, () => other))),
    );
  }

  private notOnOffer(): Obstructed {
    const wanted = plainText(this.option).toLowerCase();
    // A label may be near as a whole, by its code or by its name.
    const away = (label: string) =>
      Math.min(
        ...[label, label.slice(0, wanted.length), label.slice(-wanted.length)].map((piece) =>
          distance(piece.toLowerCase(), wanted),
        ),
      );
    const nearest = [...this.offered]
      .filter((label) => label !== "" && !this.isEcho(label))
      .map((label) => ({ label, away: away(label) }))
      .toSorted((a, b) => a.away - b.away)
      .slice(0, NEAREST_SHOWN)
      .map(({ label }) => JSON.stringify(label));
    const others = nearest.length > 0 ? `The nearest: ${nearest.join(", ")}.` : "It offers nothing.";
    const what = describeTarget(this.target);
    return new Obstructed(
      nearest.length > 0 ? "no_option" : "no_offer",
      `${JSON.stringify(this.option)} is not an option of ${what}. ${others}`,
    );
  }
}

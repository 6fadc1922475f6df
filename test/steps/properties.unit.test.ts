import fc from "fast-check";
import sharp from "sharp";
import { conditionTemplate, render, renderAroundSecrets } from "../../routines/templates.js";
import { PngEncoder } from "../../sandbox-image/executor/png.js";
import { BAND_ROWS } from "../../sandbox-image/frames.js";
import { matchOptions, sameValue } from "../../task/values.js";

const RUNS = { seed: 7, numRuns: 300 };
const holds = <T>(values: fc.Arbitrary<T>, check: (value: T) => void) =>
  fc.assert(fc.property(values, check), RUNS);
const scopeOf = (values: Record<string, string>) => ({ values, lines: [], types: {} });
const anyText = fc.oneof(fc.string(), fc.string({ unit: "grapheme" }));

describe("values", () => {
  test("an amount equals its spellings, and no amount with a digit, its point or its sign changed", () => {
    const locales = fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "sv-SE");
    holds(fc.tuple(fc.integer().filter(Boolean), locales, fc.boolean()), ([cents, locale, isMoney]) => {
      const style = isMoney ? ({ style: "currency", currency: "EUR" } as const) : {};
      const shown = (cents / 100).toLocaleString(locale, { minimumFractionDigits: 2, ...style });
      const equals = (other: number) => sameValue(shown, (other / 100).toFixed(2), "number");
      expect([cents, cents + 1, -cents, cents * 10, cents * 100, cents * 1000].filter(equals)).toEqual([
        cents,
      ]);
    });
  });

  test("as text, a number equals its grouped spelling, unless that has two readings or is a code", () => {
    const shown = ["1,250.0000", "1.250,00", "1,250", "01250", "A 1250"];
    expect(shown.filter((text) => sameValue(text, "1250.00", "text"))).toEqual(["1,250.0000", "1.250,00"]);
  });

  test("a fraction below one is never read as thousands", () => {
    holds(fc.tuple(fc.integer({ min: 1, max: 999 }), fc.constantFrom(".", ",")), ([number, point]) => {
      expect(sameValue(`0${point}${String(number).padStart(3, "0")}`, String(number), "number")).toBe(false);
    });
  });

  test("a date equals its spellings, and no other day, nor a spelling without its year", () => {
    const days = fc.integer({ min: 11_000, max: 40_000 }).map((day) => new Date(day * 86_400_000));
    const spellings = fc.constantFrom(
      ["en-US", "medium"],
      ["en-GB", "full"],
      ["de-DE", "short"],
      ["en-US", "short"],
      ["sv-SE", "short"],
    );
    holds(fc.tuple(days, spellings, fc.constantFrom(1, -1, 365)), ([date, [locale, dateStyle], away]) => {
      const shown = date.toLocaleDateString(locale, { dateStyle, timeZone: "UTC" });
      const equals = (days: number) =>
        sameValue(shown, new Date(+date + days * 86_400_000).toISOString().slice(0, 10), "date");
      expect([equals(0), equals(away)]).toEqual([true, false]);
    });
    expect(sameValue("12 Mar", "2020-03-12", "date")).toBe(false);
    expect(sameValue("1.2.5", "2025-02-01", "date")).toBe(false);
  });

  test("an option stands only for labels that have all of it, and for its own first", () => {
    const label = fc.stringMatching(/^(\d{1,2} (- )?)?[ab]{1,2}( [ab])?$/);
    holds(fc.tuple(label, fc.array(label)), ([option, labels]) => {
      const matched = matchOptions(option, labels).map((index) => labels[index]!);
      for (const one of matched)
        expect(labels.includes(option) ? one : one.replace(/^\d+ (- )?/, "")).toBe(option);
      expect(matched.includes(option)).toBe(labels.includes(option));
    });
  });
});

describe("templates", () => {
  test("a value stays itself in text, one part of a URL and one string of a selector", () => {
    holds(anyText, (value) => {
      const scope = scopeOf({ value });
      expect(render("{{ value }}", scope)).toBe(value);
      const url = new URL(render("http://a.test/?a={{ value }}&b={{ value | url_encode }}", scope, "url"));
      expect([...url.searchParams.values(), url.hash]).toEqual([value, value, ""]);
      expect(render("{{ value }}", scope, "css").replace(/\\[\da-f]+ /g, "")).toMatch(
        /^[\w\u0080-\uffff-]*$/,
      );
    });
  });

  test("a condition compares numbers as numbers, however long", () => {
    const numbers = fc.bigInt({ min: -(10n ** 22n), max: 10n ** 22n });
    holds(fc.tuple(numbers, fc.bigInt({ min: -2n, max: 2n })), ([a, away]) => {
      const scope = scopeOf({ a: `${a}.00`, b: String(a + away) });
      const is = (operator: string) => render(conditionTemplate(`a ${operator} b`), scope) !== "";
      expect([is("<"), is("=="), is(">=")]).toEqual([away > 0n, away === 0n, away <= 0n]);
    });
  });

  test("a value cannot name a secret, even in pieces", () => {
    holds(fc.nat(12), (cut) => {
      const scope = scopeOf({ a: "{{secret:b}}".slice(0, cut), b: "{{secret:b}}".slice(cut) });
      expect(() => renderAroundSecrets("{{ a }}{{ b }}{{secret:a}}", scope)).toThrow("names a secret");
    });
  });
});

test("a screenshot decodes to the screen's pixels after any changes of its bands", async () => {
  const changes = fc.array(fc.array(fc.tuple(fc.nat(), fc.uint8Array({ minLength: 1 }))), {
    minLength: 1,
    maxLength: 4,
  });
  const size = fc.tuple(fc.integer({ min: 1, max: 1400 }), fc.integer({ min: 1, max: 130 }));
  const property = fc.asyncProperty(size, changes, async ([width, height], rounds) => {
    const pixels = Buffer.alloc(width * height * 3, 255);
    const stamps = Array<number>(Math.ceil(height / BAND_ROWS)).fill(0);
    const encoder = new PngEncoder({ width, height, pixels, stamps });
    for (const round of rounds) {
      for (const [place, pattern] of round) {
        const [band, length] = [place % stamps.length, width * 3 * BAND_ROWS];
        pixels.subarray(band * length, (band + 1) * length).fill(pattern);
        stamps[band]!++;
      }
      expect((await sharp(encoder.encode()).raw().toBuffer()).equals(pixels)).toBe(true);
    }
  });
  await fc.assert(property, { ...RUNS, numRuns: 25 });
});

import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { fitView, toDisplay, toView } from "../../conversation/coordinates.js";
import { MODELS } from "../../conversation/models.js";
import { configOf } from "./fixtures.js";

test("on any display, a point of the view lands on the display and comes back unchanged", () => {
  const display = fc.record({
    width: fc.integer({ min: 640, max: 3840 }),
    height: fc.integer({ min: 480, max: 2160 }),
  });
  fc.assert(
    fc.property(display, fc.constantFrom(...MODELS.values()), fc.nat(), fc.nat(), (display, model, x, y) => {
      const view = fitView(display, model);
      const spaces = { display, view };
      expect(Math.max(view.width, view.height)).toBeLessThanOrEqual(Math.min(2000, model.imageEdge));
      for (const point of [
        [0, 0],
        [x % view.width, y % view.height],
        [view.width - 1, view.height - 1],
      ]) {
        const { coordinate } = toDisplay({ action: "mouse_move", coordinate: point }, spaces);
        expect(coordinate[0]).toBeLessThan(display.width);
        expect(coordinate[1]).toBeLessThan(display.height);
        expect(toView(coordinate, spaces)).toEqual(point);
      }
      const whole = toDisplay({ action: "zoom", region: [0, 0, view.width, view.height] }, spaces);
      expect(whole.region).toEqual([0, 0, display.width, display.height]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("both ends of a drag are scaled, and nothing else of an action is", () => {
  const config = configOf({ display: "3840x2160" });
  const drag = {
    action: "left_click_drag",
    start_coordinate: [100, 100],
    coordinate: [1999, 1124],
    text: "ctrl",
  };
  expect(toDisplay(drag, config)).toEqual({
    ...drag,
    start_coordinate: [192, 192],
    coordinate: [3839, 2159],
  });
  const scroll = { action: "scroll", scroll_direction: "down", scroll_amount: 3 };
  expect(toDisplay(scroll, config)).toEqual(scroll);
});

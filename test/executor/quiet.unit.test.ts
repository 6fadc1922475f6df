import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { Motion } from "../../sandbox-image/executor/motion.js";
import { Requests } from "../../sandbox-image/executor/requests.js";

/** A change to all of each of these tiles. */
const tiles = (first: number, count = 1) =>
  new Map(Array.from({ length: count }, (_, index) => [first + index, [0, 0, 32, 32]])) as never;

function animate(motion: Motion, changes, from: number, to: number) {
  for (let at = from; at <= to; at += 20) motion.record(changes, at);
}

test("a spinner counts as change for two seconds, and what changes beside it always does", () => {
  const motion = new Motion();
  animate(motion, tiles(0, 4), 1000, 4000);
  expect([motion.changedAt, motion.animation(4000)]).toEqual([2980, "spinner"]);
  motion.record(tiles(50), 4010);
  expect(motion.changedAt).toBe(4010);
});

test("where a spinner has stopped, changes count again", () => {
  const motion = new Motion();
  animate(motion, tiles(0), 1000, 4000);
  motion.record(tiles(0), 4500);
  expect([motion.changedAt, motion.animation(4500)]).toEqual([4500, "none"]);
});

test("changes that follow input are never taken for an animation, at any pace", () => {
  const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: 1500 }), fc.integer({ min: 1, max: 1500 })), {
    maxLength: 30,
  });
  fc.assert(
    fc.property(steps, (delays) => {
      const motion = new Motion();
      let now = 0;
      for (const [untilInput, untilChange] of delays) {
        motion.inputBegan((now += untilInput));
        motion.inputEnded(now);
        motion.record(tiles(0), (now += untilChange));
        expect(motion.changedAt).toBe(now);
      }
    }),
    { seed: 4 },
  );
});

const to = (path: string) => ({ url: `https://erp.test${path}`, owner: "frame" });

test("a request is awaited until its answer, or for six seconds", () => {
  const requests = new Requests();
  requests.began("quick", to("/save"), 1000);
  expect(requests.awaitedAt(1100)).toBe(1100);
  requests.ended("quick", 1200);
  requests.began("endless", to("/poll"), 2000);
  expect([requests.awaitedAt(7999), requests.awaitedAt(8001)]).toEqual([7999, 1200]);
});

test("a request that is disregarded, or whose page is gone, is not awaited", () => {
  const requests = new Requests();
  requests.began("held", { ...to("/save"), owner: "other" }, 1000);
  requests.disregard();
  requests.began("orphan", to("/list"), 1000);
  requests.orphan("frame");
  expect(requests.awaitedAt(1100)).toBe(0);
});

test("a request is open from its report to its end, whatever its fragment and whether or not it is awaited", () => {
  const requests = new Requests();
  const isOpen = () => requests.isOpen("https://erp.test/save?id=1");
  requests.began("other", to("/list"), 1000);
  expect(isOpen()).toBe(false);
  requests.began("save", to("/save?id=1#top"), 1000);
  requests.hold();
  expect(isOpen()).toBe(true);
  requests.ended("save", 1200);
  expect(isOpen()).toBe(false);
});

test("a long poll's renewal is not awaited, unless input came between", () => {
  const requests = new Requests();
  requests.began("1", to("/poll?1"), 1000);
  requests.disregard();
  requests.ended("1", 3000);
  requests.began("2", to("/poll?2"), 3010);
  expect(requests.awaitedAt(3100)).toBe(0);
  requests.ended("2", 4000);
  requests.input();
  requests.began("3", to("/poll?3"), 4010);
  expect(requests.awaitedAt(4100)).toBe(4100);
});

test("a chain of slow calls to one endpoint is awaited, until it is long enough to be a poll", () => {
  const requests = new Requests();
  const awaited = [1000, 1510, 2020, 2530, 3040].map((at) => {
    requests.began(`${at}`, to("/graphql"), at);
    const waits = requests.awaitedAt(at + 400) === at + 400;
    requests.ended(`${at}`, at + 500);
    return waits;
  });
  expect(awaited).toEqual([true, true, true, true, false]);
});

test("a path that a page polls without pause costs one wait", () => {
  const requests = new Requests();
  for (const at of [1000, 2000, 3000]) requests.began(`${at}`, to(`/tick?${at}`), at);
  requests.ignorePolls(3500);
  requests.began("next", to("/tick"), 4000);
  expect(requests.awaitedAt(4100)).toBe(0);
});

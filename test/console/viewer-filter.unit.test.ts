import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { HeldInput, ViewerFilter } from "../../sandbox/viewer-filter.js";

const GREETING = Buffer.from("RFB 003.008\n\x01\x01");
const bytes = (length: number) => fc.uint8Array({ minLength: length, maxLength: length });
const fixed = (type: number, length: number) => bytes(length - 1).map((rest) => Buffer.of(type, ...rest));
const clipboard = fc
  .uint8Array({ maxLength: 50 })
  .map((text) => Buffer.of(6, 0, 0, 0, 0, 0, 0, text.length, ...text));

function greeted() {
  const filter = new ViewerFilter();
  filter.read(GREETING);
  return filter;
}

test("however the stream is cut, the same messages come out, with input marked and the clipboard gone", () => {
  const messages = fc.array(fc.oneof(fixed(0, 20), fixed(3, 10), fixed(4, 8), fixed(5, 6), clipboard));
  const property = fc.property(messages, fc.integer({ min: 1, max: 40 }), (sent, cut) => {
    const [filter, stream, read] = [new ViewerFilter(), Buffer.concat([GREETING, ...sent]), []];
    for (let at = 0; at < stream.length; at += cut) read.push(...filter.read(stream.subarray(at, at + cut)));
    expect(read.slice(3).map(({ bytes, isInput }) => [bytes.toString("hex"), isInput])).toEqual(
      sent.filter(([type]) => type !== 6).map((one) => [one.toString("hex"), one[0] === 4 || one[0] === 5]),
    );
  });
  fc.assert(property, { seed: 1 });
});

test("encodings that would bring other forms of input are not passed on", () => {
  const encodings = (...codes: number[]) =>
    Buffer.concat([Buffer.of(2, 0, 0, codes.length), Buffer.from(Int32Array.from(codes).buffer).swap32()]);
  const [extendedKeys, extendedButtons, resizing] = [-258, -316, -308];
  const [passed] = greeted().read(encodings(7, extendedKeys, -26, extendedButtons, resizing, 0));
  expect(passed!.bytes.equals(encodings(7, -26, 0))).toBe(true);
});

test("an unknown message, a huge clipboard and a wish to have the desktop alone end the stream", () => {
  expect(() => greeted().read(Buffer.of(255, 0, 0, 1))).toThrow("unknown type 255");
  expect(() => greeted().read(Buffer.of(6, 0, 0, 0, 255, 0, 0, 0))).toThrow("too large");
  expect(() => new ViewerFilter().read(Buffer.from("RFB 003.008\n\x01\x00"))).toThrow("share");
});

test("only what is still down is let go of, a button at the pointer's last place", () => {
  const held = new HeldInput();
  const key = (down: number, keysym: number) => Buffer.of(4, down, 0, 0, 0, 0, 0, keysym);
  for (const input of [
    key(1, 97),
    key(1, 98),
    key(0, 97),
    Buffer.of(5, 1, 0, 1, 0, 1),
    Buffer.of(5, 1, 0, 9, 0, 9),
  ])
    held.note(input);
  expect([...held.release()]).toEqual([...key(0, 98), 5, 0, 0, 9, 0, 9]);
});

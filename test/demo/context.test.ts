import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { click, reply, screenshot } from "../../demo/scripted-model/index.js";
import { assistant, BASE, clearing, image, start, text, tokens, user } from "./api.js";

const [white, black] = [await image(1280, 800), await image(1280, 800, "black")];
const MARK = { cache_control: { type: "ephemeral" } };
const THINKING = { thinking: { type: "adaptive", display: "summarized" } };

const total = (usage) =>
  usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;

/** A copy with a cache mark on its last block. */
function marked(messages) {
  const copy = structuredClone(messages);
  Object.assign(copy.at(-1).content.at(-1), MARK);
  return copy;
}

describe("thinking", () => {
  /** Three turns, so the replies are messages 1, 3 and 5. */
  async function begin(params = {}) {
    const model = await start(({ turn }) => reply(`Turn ${turn}.`, screenshot()));
    return { ...model, messages: await model.converse(3, { ...THINKING, ...params }, [white]) };
  }
  const dropThinking = (messages, ...indexes) => indexes.map((index) => messages[index].content.shift());

  test.each([
    ["the system prompt changed", () => ({ system: "New." }), "messages.1.content.0"],
    [
      "an earlier screenshot changed",
      (messages) => void (messages[2].content[0].content = [black]),
      "messages.3.content.0",
    ],
    ["a turn was deleted", (messages) => void messages.splice(1, 2), "messages.1.content.0"],
    [
      "a block in the middle was dropped",
      (messages) => void dropThinking(messages, 3),
      "messages.5.content.0",
    ],
  ])("is refused once %s", async (_, change, path) => {
    const { send, messages, refusals } = await begin();
    await expect(send({ ...change(messages), messages })).rejects.toThrow(
      "bound to a different conversation",
    );
    expect(refusals[0].message.split(":")[0]).toBe(path);
  });

  test.each([[[1]], [[5]], [[1, 3, 5]]])("may be dropped from messages %j", async (indexes) => {
    const { converse, messages } = await begin();
    dropThinking(messages, ...indexes);
    expect(await converse(2, { messages })).toHaveLength(11);
  });

  test("survives other cache marks, key orders and options, and another server", async () => {
    const { messages } = await begin();
    const reverse = (_, value) =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).reverse())
        : value;
    const changed = JSON.parse(JSON.stringify(marked(messages), reverse));
    const { send } = await start();
    expect(
      (await send({ messages: changed, max_tokens: 99, output_config: { effort: "low" } })).stop_reason,
    ).toBe("tool_use");
  });

  test("is not bound on an older model, which still refuses an altered block", async () => {
    const model = "claude-opus-5";
    const { send, messages } = await begin({ model });
    expect((await send({ model, messages, system: "New." })).stop_reason).toBe("tool_use");
    messages[1].content[0].thinking = "Altered.";
    await expect(send({ model, messages })).rejects.toThrow("Invalid `signature`");
  });
});

describe("usage", () => {
  const opening = [user(text("Go.", MARK))];

  test("counts an image by its real size", async () => {
    const { send } = await start();
    const [without, withImage] = [await send(), await send({ messages: [user(text("Go."), white)] })];
    expect(withImage.usage.input_tokens - without.usage.input_tokens).toBe(1334);
  });

  test("reads from the cache all that the request before wrote, for any batches", async () => {
    const property = fc.asyncProperty(
      fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 4 }),
      async (batches) => {
        const { send, converse } = await start(({ turn }) => Array(batches[turn - 1] ?? 1).fill(click(1, 2)));
        const messages = await converse(batches.length);
        let cached = 0;
        for (let length = 1; length <= messages.length; length += 2) {
          const { usage } = await send({ messages: marked(messages.slice(0, length)) });
          expect(usage).toMatchObject({ input_tokens: 0, cache_read_input_tokens: cached });
          cached = total(usage);
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 8 });
  });

  test.each([
    [19, true],
    [20, false],
  ])("finds a prefix %i positions before a mark: %s", async (positions, found) => {
    const { send } = await start();
    await send({ messages: opening });
    const { usage } = await send({
      messages: marked([
        ...BASE.messages,
        assistant(...Array(positions - 1).fill(text("a"))),
        user(text("b")),
      ]),
    });
    expect(usage.cache_read_input_tokens > 0).toBe(found);
  });

  test("caches nothing below the model's minimum", async () => {
    const { send } = await start();
    const write = async (model) =>
      (await send({ model, tools: [], system: [text("one".repeat(1000), MARK)] })).usage
        .cache_creation_input_tokens;
    expect([await write("claude-opus-5"), await write("claude-sonnet-5")]).toEqual([1000, 0]);
  });

  test("keeps a prefix for five minutes from its last read", async () => {
    let now = 0;
    const { send } = await start(undefined, { now: () => now });
    const after = async (minutes) => {
      now += minutes * 60_000;
      return (await send({ messages: opening })).usage;
    };
    const first = await after(0);
    const later = [await after(4), await after(4), await after(5)];
    expect(later.map((usage) => usage.cache_read_input_tokens)).toEqual([total(first), total(first), 0]);
  });

  test("keeps only tools and system cached when the effort changes", async () => {
    const { send } = await start();
    const params = { system: [text("Be careful.", MARK)], messages: opening };
    await send(params);
    const { usage } = await send({ ...params, output_config: { effort: "low" } });
    expect(usage).toMatchObject({ cache_read_input_tokens: 4504, cache_creation_input_tokens: 1 });
  });
});

describe("server-side clearing", () => {
  test("clears old results past its trigger, keeps thinking valid, and breaks the cache only then", async () => {
    const { converse, send } = await start();
    const messages = await converse(7, {}, [white]);
    const usages = [];
    for (let length = 1; length <= messages.length; length += 2) {
      usages.push((await send({ ...clearing(), messages: marked(messages.slice(0, length)) })).usage);
    }
    const reads = usages.map(
      (usage, index) => index > 0 && usage.cache_read_input_tokens === total(usages[index - 1]),
    );
    expect(reads).toEqual([false, true, true, true, true, false, true, true]);
    expect(total(usages[4]) - total(usages[5])).toBeGreaterThan(2 * 1334);
  });

  test.each([
    [{}, { cleared_tool_uses: 4 }],
    [{ exclude_tools: ["screenshot"] }, undefined],
    [{ clear_at_least: tokens(6000) }, undefined],
  ])("reports what %j cleared", async (edit, cleared) => {
    const { converse, send } = await start();
    const messages = await converse(5, {}, [white]);
    const { context_management } = await send({ ...clearing(edit), messages });
    expect(context_management.applied_edits).toMatchObject(cleared ? [cleared] : []);
  });
});

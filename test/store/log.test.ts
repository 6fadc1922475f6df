import { afterAll, expect, test } from "@jest/globals";
import fc from "fast-check";
import { createSessionConfig } from "../../conversation/session-config.js";
import { openBucket } from "../../store/bucket.js";
import { LogWriter } from "../../store/log-writer.js";
import { createStore } from "../../store/store.js";
import { parseSpec } from "../../task/parse.js";
import { testServices } from "../support/services.js";

const bucket = openBucket((await testServices()).store);
afterAll(() => bucket.close());

const spec = parseSpec({ goal: "Keep a log." });
const config = createSessionConfig(spec, { provider: "anthropic", custom: {} });
const session = { kind: "session", number: 1, terms: config, parts: [], words: [] };
const tell = (text: string) => ({ kind: "tell", text });

async function write(task: string, events) {
  const log = LogWriter.begin(createStore(bucket)(task), task, { kind: "task", spec, files: [] });
  log.add(...events);
  return log.commit();
}

test("another process reads back exactly what was written, packed sessions included", async () => {
  const event = fc.oneof(fc.string({ unit: "binary" }).map(tell), fc.constant(session));
  let tasks = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(event, { maxLength: 8 }), async (events) => {
      const { task, head } = await write(`task-${tasks++}`, events);
      const entries = await createStore(bucket)(task).entries.between(null, head);
      expect(entries.slice(1).map((entry) => entry.event)).toEqual(events);
    }),
    { seed: 1, numRuns: 15 },
  );
});

test("a finished session is read in one request", async () => {
  const { task, head } = await write("packed", [
    session,
    ...Array.from({ length: 40 }, () => tell("a")),
    session,
  ]);
  let requests = 0;
  const counted = { ...bucket, get: (key) => (requests++, bucket.get(key)) };

  expect(await createStore(counted)(task).entries.between(null, head)).toHaveLength(43);
  expect(requests).toBe(3);
});

test("a writer keeps the current session in memory, and lets go of a finished one", async () => {
  const fetched = [];
  const store = createStore({ ...bucket, get: (key) => (fetched.push(key), bucket.get(key)) })("long");
  const log = LogWriter.begin(store, "long", { kind: "task", spec, files: [] });
  log.add(session, tell("old"));
  const { head: old } = await log.commit();
  log.add(session, tell("new"));
  const { head } = await log.commit();

  await store.entries.get(head);
  await store.entries.get(old);
  expect(fetched).toEqual([`tasks/long/log/${old}`]);
});

test("a changed entry is found out, and deleting a task leaves its neighbours whole", async () => {
  const [one, longer] = [await write("one", [tell("Pay 10")]), await write("one-more", [tell("Pay 20")])];
  const { entries } = createStore(bucket)("one");
  await bucket.put(
    `tasks/one/log/${one.head}`,
    Buffer.from((await entries.text(one.head)).replace("10", "99")),
  );
  await expect(entries.get(one.head)).rejects.toThrow("was changed");

  await createStore(bucket)("one").delete();
  await expect(entries.get(one.origin)).rejects.toThrow("is missing");
  expect(await createStore(bucket)("one-more").entries.between(null, longer.head)).toHaveLength(2);
});

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { eventually } from "../support/eventually.js";
import { firstHeld, startProxy, startSite } from "./rig.js";

const TAKEOVER = { task: "enter-invoice", number: 1 };

function takeOver(proxy) {
  const left = new AbortController();
  proxy.takeOver(TAKEOVER);
  const attended = proxy.attend(left.signal);
  return () => (left.abort(), attended);
}

const firstOwn = (proxy) => firstHeld(() => ({ held: proxy.ownRequests() }));

test("a person's request is never the task's: not after the guard's death, nor when the page tries again", async () => {
  const [site, first] = [await startSite(), await startProxy({ hold: "writes" })];
  const signIn = (proxy) => proxy.post(`${site.url}/login?pin=4711x`, "password=hunter2");
  takeOver(first);
  void signIn(first);
  await firstOwn(first);
  expect(first.traffic().held).toEqual([]);
  await first.close();

  const second = await startProxy({ hold: "writes", home: first.home });
  expect((await signIn(second)).status).toBe(403);
  expect([second.traffic().held, second.ownRequests()]).toEqual([[], []]);
  const journal = join(first.home, "state/requests");
  expect(
    readdirSync(journal)
      .map((name) => readFileSync(join(journal, name), "utf8"))
      .join(),
  ).not.toContain("4711x");

  second.noteInput("other");
  void signIn(second);
  expect(JSON.stringify(await firstHeld(() => second.traffic()))).not.toMatch(/hunter2|4711x/);
  expect(site.requests).toEqual([]);
});

test("what a person sends withdraws the task's held requests for good, and what they drop or leave does not", async () => {
  const [site, first] = [await startSite(), await startProxy({ hold: "writes" })];
  const wrong = first.post(site.url, "amount=80");
  const [{ id }] = await first.held();

  const leave = takeOver(first);
  void first.post(site.url, "amount=81");
  await first.decide((await firstOwn(first)).id, false);
  const left = first.post(site.url, "amount=82");
  await firstOwn(first);
  await leave();
  expect([(await left).status, first.traffic().held.length]).toEqual([403, 1]);

  takeOver(first);
  void first.post(site.url, "amount=85");
  await first.decide((await firstOwn(first)).id, true);
  expect((await wrong).text).toContain("in place of this one");
  await first.close();

  const second = await startProxy({ hold: "writes", home: first.home });
  expect(await second.decide(id, true)).toEqual({ fate: "withdrawn" });
  second.noteInput("other");
  void second.post(site.url, "amount=80");
  await eventually(() => expect(second.traffic().held).toHaveLength(1));
  expect(site.requests.map(({ body }) => body)).toEqual(["amount=85"]);
  expect(second.grants.passed(TAKEOVER.task).hasOwnWrite).toBe(true);
});

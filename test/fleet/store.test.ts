import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { hashOf } from "../../store/blobs.js";
import { openBucket } from "../../store/bucket.js";
import { Cipher } from "../../store/cipher.js";
import { withKey } from "../../store/keyed-bucket.js";
import { Profiles } from "../../store/profiles.js";
import { eventually } from "../support/eventually.js";
import { testServices } from "../support/services.js";

const [cipher, other] = [new Cipher("the key of these tests"), new Cipher("the key of other tests")];
const SEEDED = { seed: 7, numRuns: 200 };
const agree = async () => {};
const refuse = () => Promise.reject(new Error("No consent."));
const text = (bytes) => bytes && Buffer.from(bytes).toString();
const newBucket = async () => openBucket((await testServices()).store);

describe("the cipher", () => {
  test("opens what it sealed, and nothing that has another label, another key or one byte changed", () => {
    fc.assert(
      fc.property(fc.uint8Array(), fc.string(), fc.nat(), (bytes, label, at) => {
        const sealed = cipher.seal(bytes, label);
        expect(cipher.open(sealed, label)).toEqual(Buffer.from(bytes));
        expect(cipher.seal(bytes, label)).not.toEqual(sealed);
        expect(cipher.open(sealed, `${label}x`)).toBeUndefined();
        expect(other.open(sealed, label)).toBeUndefined();
        expect(cipher.open(sealed.subarray(0, at % sealed.length), label)).toBeUndefined();
        sealed[at % sealed.length] ^= 1;
        expect(cipher.open(sealed, label)).toBeUndefined();
      }),
      SEEDED,
    );
  });

  test("hides each hash in a path, keeps folders as prefixes, and reveals a listed name", () => {
    const hash = fc.string().map(hashOf);
    const piece = fc.oneof(hash, fc.constantFrom("log", "x.json", "a".repeat(80)));
    const name = fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join("-"));
    fc.assert(
      fc.property(fc.array(name, { maxLength: 3 }), name, (folders, file) => {
        const folder = folders.map((one) => `${one}/`).join("");
        const [prefix, whole] = [cipher.encryptPath(folder), cipher.encryptPath(folder + file)];
        expect(whole).not.toMatch(/\b[0-9a-f]{64}\b/);
        expect(whole.startsWith(prefix)).toBe(true);
        expect(cipher.decryptName(folder, whole.slice(prefix.length))).toBe(file);
      }),
      SEEDED,
    );
  });
});

describe("an encrypted bucket", () => {
  const hash = hashOf("Salary: 90,000");

  test("shows neither a blob's hash nor that two tasks have the same one", async () => {
    const raw = await newBucket();
    const bucket = withKey(raw, cipher, refuse);
    for (const task of ["a", "b"]) await bucket.put(`${task}/${hash}`, Buffer.from("Salary: 90,000"));

    const names = [...(await raw.list("a/")), ...(await raw.list("b/"))];
    expect(new Set([...names, hash]).size).toBe(3);
    expect(text(await raw.get(`a/${names[0]}`))).not.toContain("Salary");
    expect([await bucket.list("a/"), text(await bucket.get(`a/${hash}`))]).toEqual([
      [hash],
      "Salary: 90,000",
    ]);
  });

  test("takes no object that was planted or moved by someone without the key", async () => {
    const raw = await newBucket();
    const bucket = withKey(raw, cipher, refuse);
    await bucket.put("done.json", Buffer.from("true"));
    await raw.put("moved.json", await raw.get("done.json"));
    await raw.put("planted.json", Buffer.from("true"));
    await raw.put(hash, Buffer.from("true"));

    await expect(bucket.get("moved.json")).rejects.toThrow("was changed");
    await expect(bucket.get("planted.json")).rejects.toThrow("was changed");
    expect(await bucket.get(hash)).toBeUndefined();
  });

  test.each([
    ["another key", other, "is not the key"],
    ["no key", undefined, "is not set"],
  ])("is neither read, written nor emptied with %s", async (_, key, words) => {
    const raw = await newBucket();
    await withKey(raw, cipher, refuse).put(`a/${hash}`, Buffer.from("x"));
    const bucket = withKey(raw, key, agree);

    await expect(bucket.get(`a/${hash}`)).rejects.toThrow(words);
    await expect(bucket.put("b/c", Buffer.from("x"))).rejects.toThrow(words);
    await expect(bucket.deletePrefix("a/")).rejects.toThrow(words);
    expect(await raw.list("")).toEqual(["encryption", "a"]);
  });

  test("that was plain changes over only with consent, and still reads, lists and deletes what it had", async () => {
    const raw = await newBucket();
    const before = withKey(raw, undefined, refuse);
    for (const key of ["start.json", `${hash}/old`, `${hash}/both`])
      await before.put(key, Buffer.from("plain"));
    await expect(withKey(raw, cipher, refuse).put("new", Buffer.from("x"))).rejects.toThrow("No consent.");
    await before.checkKey();

    const bucket = withKey(raw, cipher, agree);
    for (const key of [`${hash}/both`, `${hash}/new`]) await bucket.put(key, Buffer.from("sealed"));
    const keys = ["start.json", `${hash}/old`, `${hash}/both`];
    expect((await Promise.all(keys.map((key) => bucket.get(key)))).map(text)).toEqual([
      "plain",
      "plain",
      "sealed",
    ]);
    expect(await bucket.list(`${hash}/`)).toEqual(["both", "new", "old"]);
    await expect(before.get(`${hash}/new`)).rejects.toThrow("is not set");
    await bucket.deletePrefix(`${hash}/`);
    expect(await raw.list("")).toEqual(["encryption", "start.json"]);
  });
});

test("hosts that bid for a new profile at once agree on one of them", async () => {
  const bucket = await newBucket();
  const profiles = new Profiles(bucket, "queue");
  const bids = ["a", "b", "c"].map((name) =>
    eventually(() => profiles.hostOf("erp", { queue: name, machine: name })),
  );
  expect(new Set((await Promise.all(bids)).map(({ queue }) => queue)).size).toBe(1);
  const stored = await bucket.get("profiles/queue/erp/host.json");
  expect(JSON.parse(Buffer.from(stored!).toString())).toMatchObject({ format: 1 });
});

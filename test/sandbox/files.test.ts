import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { listFiles, placeFiles } from "../../sandbox/files.js";
import { FILE_LIMITS } from "../../task/files.js";
import { tempFolder } from "../support/services.js";
import { file } from "./rig.js";

const list = (root: string) => listFiles(root, /\.ignored$/);
const paths = (root: string) => list(root).files.map(({ path }) => path);
const sh = (cwd: string, command: string) => execFileSync("bash", ["-c", command], { cwd });

test("files of any name come back as they were placed", async () => {
  const name = fc.string({ unit: "grapheme", maxLength: 8 }).map((text) => text.replace(/[/\0]/g, ""));
  const path = fc
    .tuple(fc.array(name, { maxLength: 3 }), name)
    .map(([folders, last]) => [...folders.map((folder) => `d${folder}`), `f${last}`].join("/"));
  await fc.assert(
    fc.asyncProperty(fc.dictionary(path, fc.string(), { noNullPrototype: true }), async (given) => {
      const root = tempFolder();
      await placeFiles(
        root,
        Object.entries(given).map(([at, content]) => file(at, content)),
      );
      const read = list(root).files.map(async (each) => [each.path, await textOf(each.read())]);
      expect(Object.fromEntries(await Promise.all(read))).toEqual(given);
    }),
    { seed: 1, numRuns: 25 },
  );
});

test("what is not a readable regular file is named and left", () => {
  const [root, outside] = [tempFolder(), tempFolder()];
  writeFileSync(join(outside, "private"), "");
  sh(
    root,
    `ln -s ${outside} folder; ln -s ${outside}/private link; mkfifo pipe; touch a a.ignored shut $'\\xff'; chmod 0 shut`,
  );
  expect(list(root)).toMatchObject({
    files: [{ path: "a" }],
    skipped: ["folder", "link", "pipe", "shut", "\ufffd"],
  });
});

test("a file or folder that becomes a link or a pipe after the listing is not read", async () => {
  const [root, outside] = [tempFolder(), tempFolder()];
  writeFileSync(join(outside, "private"), "");
  await placeFiles(root, [file("a"), file("b"), file("c/private"), file("d/private")]);
  const { files } = list(root);
  sh(root, `rm -r a b c d; ln -s ${outside}/private a; mkfifo b d; ln -s ${outside} c`);
  expect(files).toHaveLength(4);
  for (const each of files)
    await expect(textOf(each.read())).rejects.toThrow(`${each.path} changed in the sandbox`);
});

test("a stamp changes with a file, even at the same size and time, and not otherwise", () => {
  const root = tempFolder();
  const stamp = () => list(root).files[0]!.stamp;
  sh(root, "echo 1 > a; touch -d 2020-01-01 a");
  const first = stamp();
  expect(stamp()).toBe(first);
  sh(root, "echo 2 > b; touch -d 2020-01-01 b; mv b a");
  expect(stamp()).not.toBe(first);
});

test("what is past the caps on size and depth is named", () => {
  const root = tempFolder();
  const deep = Array(FILE_LIMITS.depth).fill("z").join("/");
  sh(
    root,
    `truncate -s ${FILE_LIMITS.fileBytes + 1} a; truncate -s ${FILE_LIMITS.fileBytes} b c d e f; mkdir -p ${deep}; touch ${deep}/x`,
  );
  expect(paths(root)).toEqual(["b", "c", "d", "e"]);
  expect(list(root).skipped).toEqual(["a", "f", deep]);
});

test("a flood of files is cut off", () => {
  const root = tempFolder();
  mkdirSync(join(root, "many"));
  writeFileSync(join(root, "result.pdf"), "");
  for (let count = 0; count < FILE_LIMITS.entries; count++)
    linkSync(join(root, "result.pdf"), join(root, "many", String(count)));
  const { files, skipped } = list(root);
  expect(files).toHaveLength(FILE_LIMITS.files);
  expect(files.map(({ path }) => path)).toContain("result.pdf");
  expect(skipped).toContain("many/…");
});

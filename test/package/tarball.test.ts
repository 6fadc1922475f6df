import { execFileSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { packageFile } from "../../settings/package.js";

const read = (path: string) => readFileSync(packageFile(path), "utf8");
const manifest = JSON.parse(read("package.json"));

let files: string[];
beforeAll(() => {
  const args = ["pack", "--dry-run", "--json", "--ignore-scripts", "--no-update-notifier"];
  const [packed] = JSON.parse(execFileSync("npm", args, { cwd: packageFile("."), encoding: "utf8" }));
  files = packed.files.map(({ path }) => path);
});

/** Each module of the package with each thing that it imports. The bundles hold all that they need. */
function imports() {
  const statement =
    /^(?:import|(?:import|export) [^";=(]* from) "([^"]+)";$|\b(?:import|require)\("([^"]+)"\)/gm;
  return files
    .filter((path) => /^dist\/(?!bundles\/).*\.(js|d\.ts)$/.test(path))
    .flatMap((path) => [...read(path).matchAll(statement)].map((found) => [path, found[1] ?? found[2]!]));
}

test("the tarball holds each entry point, and each file that the code loads", () => {
  const entries = JSON.stringify([manifest.bin, manifest.exports]).match(/[\w/.]+\.(js|ts|json)(?=")/g)!;
  const named = files
    .filter((path) => path.endsWith(".js"))
    .flatMap((path) =>
      [...read(path).matchAll(/packageFile\("([\w/.-]+\.\w+)"\)/g)].map(([, name]) => name!),
    );
  const imported = imports().flatMap(([path, name]) =>
    name!.startsWith(".") ? join(dirname(path!), name!) : [],
  );
  expect(named).toContain("dist/bundles/guard.mjs");
  expect([...entries, ...named, ...imported].filter((path) => !files.includes(join(path)))).toEqual([]);
  expect(files).toEqual(expect.arrayContaining(["dist/build-stamp", "sandbox-image/Dockerfile", "LICENSE"]));
});

test("it holds no tests, sources, hidden files or output of a run", () => {
  const wanted =
    /^((dist|docs|examples|sandbox-image)\/|(package\.json|(task|routine)\.schema\.json|(README|CHANGELOG)\.md|LICENSE)$)/;
  const junk = /(^|\/)(\.|test\/|out\/|node_modules\/)|(?<!\.d)\.tsx?$|\.(tgz|log)$/;
  expect(files.filter((path) => !wanted.test(path) || junk.test(path))).toEqual([]);
});

test("no file in it names a folder of the machine that built it, even inside a source map", () => {
  const folders = [packageFile("."), dirname(realpathSync(packageFile("node_modules")))];
  const decoded = (path: string) =>
    read(path).replace(/sourceMappingURL=data:\S*?base64,(\S+)$/, (_, map) =>
      Buffer.from(map, "base64").toString(),
    );
  const own = new RegExp(`(?<![\\w~])(${folders.join("|")})/(dist|node_modules)|\\.\\./[\\w-]+/node_modules`);
  expect(decoded("dist/bundles/workflows.js")).toContain('"mappings":"');
  expect(files.filter((path) => own.test(decoded(path)))).toEqual([]);
});

test("its dependencies are exactly the packages that it imports, each at one version", () => {
  const packages = imports()
    .map(([, name]) => name!)
    .filter((name) => !name.startsWith(".") && !isBuiltin(name))
    .map((name) => /^(@[^/]+\/)?[^/]+/.exec(name)![0]);
  expect(Object.keys(manifest.dependencies)).toEqual([...new Set(packages)].sort());
  expect(
    Object.values<string>(manifest.dependencies).filter((version) => !/^\d[\d.]+$/.test(version)),
  ).toEqual([]);
});

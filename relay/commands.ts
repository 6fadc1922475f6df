import { writeFileSync } from "node:fs";
import { join } from "node:path";

/** The HTTP status with which the relay tells a command each outcome. */
export const STATUS = { request: 200, notTaken: 422, nothingYet: 202 } as const;

/** Writes `next` and `reply`. They load nothing but Node's own modules, so that they start at once. */
export function writeCommands(folder: string, url: string): void {
  for (const name of ["next", "reply"]) {
    const source = `#!${process.execPath}
// The folder may lie in a package of either module type, so this uses neither import nor require.
const exits = { ${STATUS.request}: 0, ${STATUS.notTaken}: 1, ${STATUS.nothingYet}: 2 };
function closed() {
  console.log("The relay has been closed. No more requests will come.");
  process.exit(3);
}
const options = { method: "POST", agent: false };
const request = process.getBuiltinModule("http").request("${url}/${name}", options, (response) => {
  // Any other status comes from a server that has taken over the port.
  if (!(response.statusCode in exits)) closed();
  process.exitCode = exits[response.statusCode];
  response.on("error", closed).pipe(process.stdout);
});
request.on("error", closed);
${name === "reply" ? "process.stdin.pipe(request)" : "request.end()"};
`;
    writeFileSync(join(folder, name), source, { mode: 0o700 });
  }
}

import { text } from "node:stream/consumers";
import { type StepFailure, StepsStopped } from "../../routines/failure.js";
import { type Driver, Interpreter, type InterpreterOptions } from "../../routines/interpreter.js";
import { observe } from "../../routines/look-up.js";
import type { Scope } from "../../routines/templates.js";
import { presenceOf } from "../../rows/presence.js";
import { LookUp, Steps } from "../../task/routine.js";
import { type Desk, openDesk } from "../executor/desk.js";

export const KEY = "INV-7";
export const SAVE = { click: { role: "button", name: "Save" } };

export const form = (fields: string) =>
  `<form method=post action=/save>${fields}<p><button>Save</button></form>`;

/** A route that answers with this status, after this long. */
export const answer =
  (status: number, body = "", { ms = 0, headers = {} } = {}) =>
  (_request, response) =>
    setTimeout(
      () => response.writeHead(status, { "content-type": "text/html; charset=utf-8", ...headers }).end(body),
      ms,
    );

type Options = Partial<Scope & Pick<InterpreterOptions, "signIn" | "fence">>;

/** Opens one desktop for a test file. `app` serves a page on a host of its own, with an interpreter to work it. */
export function useApps(files: Record<string, string> = {}) {
  let desk: Desk;
  let hosts = 0;
  beforeAll(async () => {
    desk = await openDesk({ files });
  });
  afterAll(() => desk.close());
  const driver: Driver = { perform: (action) => desk.call("perform", action), note() {} };

  function app(page: unknown, { signIn = [], fence, ...scope }: Options = {}) {
    const host = `app${++hosts}.test`;
    const home = `http://${host}/`;
    const route = (path: string, served: unknown) =>
      desk.site.route(host + path, typeof served === "string" ? `<!doctype html>${served}` : served);
    /** The bodies that were sent to /save. */
    const bodies: string[] = [];
    route("/", page);
    route("/save", async (request, response) => {
      bodies.push(await text(request));
      response.writeHead(200, { "content-type": "text/html" }).end("Saved");
    });
    const steps = new Interpreter(driver, {
      scope: { lines: [], types: {}, ...scope, values: { number: KEY, ...scope.values } },
      key: [KEY],
      signIn,
      home,
      fence,
    });
    /** Runs steps on the page that is there, and gives what stopped them. */
    const goOn = (...written: unknown[]): Promise<StepFailure | undefined> =>
      steps.run(Steps.parse(written)).then(
        () => undefined,
        (error) => (error instanceof StepsStopped ? error.failure : Promise.reject(error)),
      );
    const saved = () => bodies.map((body) => Object.fromEntries(new URLSearchParams(body)));
    return {
      home,
      route,
      steps,
      bodies,
      saved,
      goOn,
      run: (...written: unknown[]) => goOn({ open: "/" }, ...written),
      /** Runs steps and saves. Gives what the server got, or else what stopped them. */
      enter: async (...written: unknown[]) => (await goOn({ open: "/" }, ...written, SAVE)) ?? saved().at(-1),
      lookUp: async (written: unknown) => presenceOf(await observe(steps, LookUp.parse(written))),
    };
  }
  return { app, desk: () => desk };
}

export const stopped = (cause: StepFailure["cause"], detail: string | RegExp = "") => ({
  cause,
  detail: typeof detail === "string" ? expect.stringContaining(detail) : expect.stringMatching(detail),
});

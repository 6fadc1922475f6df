import { once } from "node:events";
import { within } from "../../sandbox-image/waiting.js";
import { digest, readBody } from "./body.js";
import { type Exchange, hasLeft, headerOf, splitTarget, urlOf } from "./exchange.js";
import { formFields } from "./fields.js";
import type { Holds, Write } from "./holds.js";
import type { Mask } from "./mask.js";
import { showVerdict } from "./page.js";
import { matchesMethod, matchesTarget, overridesOf, type Rule } from "./rules.js";
import type { Upstream } from "./upstream.js";
import { viewOf } from "./view.js";

/** Bodies wait in memory, never on disk. This is for all of them together. */
const MAX_MEGABYTES = 64;

/** Whoever decided is waiting too. The page still gets an answer that comes later. */
const ANSWER_MS = 60_000;

/** Sorts the requests to a ruled host into those that pass and those that need a person. */
export class Gate {
  private room = MAX_MEGABYTES * 1024 * 1024;

  constructor(
    private readonly holds: Holds,
    private readonly upstream: Upstream,
    private readonly mask: Mask,
  ) {}

  async pass(exchange: Exchange, rules: Rule[]): Promise<void> {
    const aimedAt = rules.filter((rule) => matchesTarget(rule, exchange));
    if (aimedAt.length === 0) return this.upstream.forward(exchange);
    if (hasLeft(exchange)) return;

    const over = once(exchange.response, "close").catch(() => {});
    const chunks: Buffer[] = [];
    let taken = 0;
    let fits = true;
    try {
      // A body that does not fit is still read to its end, or the browser would not look at our answer.
      for await (const chunk of exchange.request as AsyncIterable<Buffer>) {
        fits &&= chunk.length <= this.room;
        if (!fits) continue;
        this.room -= chunk.length;
        taken += chunk.length;
        chunks.push(chunk);
      }
      if (fits) return await this.sort(exchange, aimedAt, Buffer.concat(chunks.splice(0)), over);
      showVerdict(
        exchange.response,
        413,
        `Only ${MAX_MEGABYTES} MB can wait for a person. Nothing was sent.`,
      );
    } finally {
      this.room += taken;
    }
  }

  /** Resolves when `bytes` is no longer needed. */
  private async sort(
    exchange: Exchange,
    rules: Rule[],
    bytes: Buffer,
    over: Promise<unknown>,
  ): Promise<void> {
    const body = readBody(bytes, headerOf(exchange, "content-type"), headerOf(exchange, "content-encoding"));
    if (!rules.some((rule) => matchesMethod(rule, exchange, body))) {
      return this.upstream.forward(exchange, bytes);
    }
    const fields = [...formFields(splitTarget(exchange.target).query), ...body.fields];
    const overrides = overridesOf(exchange).flatMap(({ name, value }) => [name, value]);
    const write: Write = {
      fingerprint: digest([exchange.request.method ?? "", urlOf(exchange), body.hash, ...overrides]),
      view: viewOf(exchange, bytes, this.mask),
      fields: body.opaque ? [] : fields,
      hasLeft: () => hasLeft(exchange),
      send: async () =>
        (await within(ANSWER_MS, this.upstream.deliver(exchange, bytes))) ?? { fate: "unknown" },
      turnAway: (status, text) => showVerdict(exchange.response, status, text),
    };
    await this.holds.admit(write);
    await over;
    this.holds.forget(write);
  }
}

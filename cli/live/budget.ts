import { ApiFailure } from "../../activities/model/api-failure.js";
import type { Ask } from "../../activities/model/ask.js";
import { imageTokens } from "../../conversation/coordinates.js";
import { buildRequest } from "../../conversation/request.js";
import { priceUsage } from "../../conversation/usage.js";
import type { Session } from "../../task/log.js";
import { dollars } from "../../task/text.js";

/**
 * A reply may use half of these tokens, or all after a truncated one. The model's own maximum would cost over a dollar.
 */
const OUTPUT_TOKENS = 8000;

/** The API adds the computer tool's own definition to the prompt: about 4,500 tokens for the toolset. */
const UNSEEN_TOKENS = 8000;

/** An ordinary task retries through an outage. A trial gives up early, since a person is waiting for it. */
const MAX_FAILURES = 3;

/**
 * A task's `limits.usd` is checked between turns, so its last turn can overshoot. This limit is hard: a request is sent
 * only if its worst-case cost still fits.
 */
export class Budget {
  /** The requests that the API rejected. The turn log records only a rejection that ends the task. */
  readonly failures: ApiFailure[] = [];
  private spent = 0;

  constructor(private readonly limit: number) {}

  guard(ask: Ask): Ask {
    return async (whole, image, signal) => {
      const { terms: config } = whole.start;
      const limits = { ...config.limits, outputTokens: Math.min(config.limits.outputTokens, OUTPUT_TOKENS) };
      const session = { ...whole, start: { ...whole.start, terms: { ...config, limits } } };
      const worstCase = worstCaseCost(session);
      if (this.spent + worstCase > this.limit) {
        const why = `The next request could take the cost to ${dollars(this.spent + worstCase)}, so it was not sent.`;
        throw new ApiFailure(`${why} Raise the limit with --usd.`, "fail");
      }

      this.spent += worstCase;
      try {
        const reply = await ask(session, image, signal);
        // The cost of an interrupted reply is unknown, so it counts at its worst case.
        if (reply.kind === "reply" || reply.cause !== "broken") this.spent += reply.usage.usd - worstCase;
        return reply;
      } catch (error) {
        if (!(error instanceof ApiFailure)) throw error;
        this.spent -= worstCase;
        this.failures.push(error);
        const again = error.handling === "retry" && this.failures.length < MAX_FAILURES;
        throw new ApiFailure(error.message, again ? "retry" : "fail");
      }
    };
  }
}

/** An upper bound. It counts each byte as a token, at the highest price, which is that of a cache write in the US. */
function worstCaseCost(session: Session): number {
  let images = 0;
  const request = buildRequest(session, (image) => {
    images += imageTokens(image);
    return "";
  });
  const usage = {
    input_tokens: 0,
    cache_read_input_tokens: 0,
    cache_creation_input_tokens: UNSEEN_TOKENS + Buffer.byteLength(JSON.stringify(request)) + images,
    output_tokens: request.max_tokens,
    inference_geo: "us",
  };
  return priceUsage(usage, session.start.terms.prices).usd;
}

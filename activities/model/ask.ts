import type {
  BetaMessage,
  BetaRawContentBlockDelta,
} from "@anthropic-ai/sdk/resources/beta/messages/messages";
import type { Provider } from "../../conversation/catalog.js";
import { readReply } from "../../conversation/reply.js";
import { buildRequest } from "../../conversation/request.js";
import { priceUsage } from "../../conversation/usage.js";
import { createFetch } from "../../network/fetch.js";
import type { ApiSettings } from "../../settings/settings.js";
import type { EventOf, Image, Session } from "../../task/log.js";
import { NO_USAGE, type Usage } from "../../task/status.js";
import { describeError, isInvalid, isOverflow, toFailure } from "./api-errors.js";
import { CONNECTORS, type Connection } from "./providers.js";
import { bytesIn, createImageCache, RequestImages } from "./request-body.js";

/** The ratio that was seen in recorded traffic. */
const CHARACTERS_A_TOKEN = 3;

/**
 * Asks the model for a session's next turn, once. Throws `ApiFailure` where the API did not take the request,
 * and the signal's reason when aborted before any of a reply. `onBilled` hears what the reply has cost so far.
 */
export type Ask = (
  session: Session,
  image: (image: Image) => Promise<Uint8Array>,
  signal: AbortSignal,
  onBilled?: (usage: Usage) => void,
) => Promise<Omit<EventOf<"reply">, "turn"> | EventOf<"discarded">>;

export function createAsk(api: ApiSettings, provider: Provider): Ask {
  const connector = CONNECTORS[provider];
  const cache = createImageCache();
  let connection: Connection | undefined;

  return async (session, load, signal, onBilled) => {
    const { terms: config } = session.start;
    if (config.provider !== provider) {
      return overflow(`The session began on ${config.provider}, and this worker uses ${provider}.`);
    }
    connection ??= await connector.connect(api, createFetch(api.proxies));
    const images = new RequestImages();
    const request = buildRequest(session, (image) => images.standIn(image));
    await images.encode(load, cache);
    const requestBytes = bytesIn(images.splice(JSON.stringify(request)));
    if (requestBytes > config.limits.requestBytes) {
      return overflow(`The request has ${requestBytes} bytes, more than ${provider} takes.`);
    }

    const began = performance.now();
    const stream = connection(images.splice).stream(request, { signal });
    let usage: Usage | undefined;
    let characters = 0;
    stream.on("streamEvent", (event, snapshot) => {
      if (event.type === "content_block_delta") characters += textOf(event.delta).length;
      // The API counts output only at a stream's end, and bills what came before all the same.
      const output_tokens = Math.max(
        snapshot.usage.output_tokens,
        Math.ceil(characters / CHARACTERS_A_TOKEN),
      );
      usage = priceUsage({ ...snapshot.usage, output_tokens }, config.prices);
      onBilled?.(usage);
    });
    let message: BetaMessage;
    try {
      message = await stream.finalMessage();
    } catch (error) {
      const what = describeError(error, stream.response?.headers);
      if (!usage) {
        signal.throwIfAborted();
        if (isOverflow(error)) return overflow(`The API cannot take this conversation (${what}).`);
        throw toFailure(error, provider, connector.credentials);
      }
      return isInvalid(error)
        ? { kind: "discarded", cause: "refused", why: `The API stopped the reply (${what}).`, usage }
        : { kind: "discarded", cause: "broken", why: `The reply broke off (${what}).`, usage };
    }
    const reading = readReply(message, config);
    const ms = Math.round(performance.now() - began);
    return reading.kind === "reply" ? { ...reading, requestBytes, ms } : reading;
  };
}

function textOf(delta: BetaRawContentBlockDelta): string {
  if (delta.type === "text_delta") return delta.text;
  if (delta.type === "thinking_delta") return delta.thinking;
  return delta.type === "input_json_delta" ? delta.partial_json : "";
}

function overflow(why: string): EventOf<"discarded"> {
  return { kind: "discarded", cause: "overflow", why, usage: NO_USAGE };
}

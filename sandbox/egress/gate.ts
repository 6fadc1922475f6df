import { once } from "node:events";
import { formFields } from "../../requests/fields.js";
import {
  isPlainWrite,
  type ParsedRequest,
  readingFamilyOf,
  remoteCallOf,
  shapeOf,
} from "../../requests/shape.js";
import { within } from "../../sandbox-image/waiting.js";
import type { Form } from "../../task/form.js";
import type { Allowance, Sample } from "../../task/grant.js";
import { type Body, digest, readBody } from "./body.js";
import type { Exceptions } from "./exceptions.js";
import { type Exchange, hasClientLeft, headerOf, splitTarget, urlOf } from "./exchange.js";
import type { Grants } from "./grants.js";
import type { Holds, Write } from "./holds.js";
import type { Mask } from "./mask.js";
import { showPageWithCors } from "./page.js";
import { maskPasswords } from "./passwords.js";
import {
  claimedMethods,
  matchesField,
  matchesMethod,
  matchesTarget,
  overridesOf,
  type Rule,
} from "./rules.js";
import { missingValues } from "./samples/compare.js";
import { sampleOf } from "./samples/sample.js";
import type { Takeovers } from "./takeovers.js";
import type { Upstream } from "./upstream.js";
import { escapeInvisible, viewOf } from "./view.js";

/** The limit for all buffered request bodies together. They are kept in memory, never on disk. */
const MAX_MEGABYTES = 64;

/**
 * How long `decide` waits for the server, since the person who decided is waiting too. A later answer still reaches the
 * page.
 */
const ANSWER_MS = 60_000;

interface GateDependencies {
  holds: Holds;
  grants: Grants;
  exceptions: Exceptions;
  takeovers: Takeovers;
  upstream: Upstream;
  /** For requests that a person has declared to be no saves, so that they do not count as such. */
  upstreamForReads: Upstream;
  mask: Mask;
  /** The form that the page showed at its latest input before the request to `url`, masked. */
  lastForm: (url: string) => Promise<Form | null>;
}

/** Sorts the requests to a host that has a rule into those that pass and those that need a person. */
export class Gate {
  private bufferBytesLeft = MAX_MEGABYTES * 1024 * 1024;
  /** The names of the password fields of the latest form that had any. */
  private passwordNames: string[] = [];

  constructor(private readonly dependencies: GateDependencies) {}

  async pass(exchange: Exchange, rules: Rule[]): Promise<void> {
    const matchingRules = rules.filter((rule) => matchesTarget(rule, exchange));
    if (matchingRules.length === 0) return this.dependencies.upstream.forward(exchange);
    if (hasClientLeft(exchange)) return;

    const responseClosed = once(exchange.response, "close").catch(() => {});
    const chunks: Buffer[] = [];
    let taken = 0;
    let fits = true;
    try {
      // A body that does not fit is still read to its end, or the browser would not look at our answer.
      for await (const chunk of exchange.request as AsyncIterable<Buffer>) {
        fits &&= chunk.length <= this.bufferBytesLeft;
        if (!fits) continue;
        this.bufferBytesLeft -= chunk.length;
        taken += chunk.length;
        chunks.push(chunk);
      }
      if (fits)
        return await this.forwardOrHold(
          exchange,
          matchingRules,
          Buffer.concat(chunks.splice(0)),
          responseClosed,
        );
      showPageWithCors(
        exchange.response,
        413,
        `Only ${MAX_MEGABYTES} MB can wait for a person. Nothing was sent.`,
      );
    } finally {
      this.bufferBytesLeft += taken;
    }
  }

  /** Forwards or holds a request. Resolves when `bytes` is no longer needed. */
  private async forwardOrHold(
    exchange: Exchange,
    rules: Rule[],
    bytes: Buffer,
    responseClosed: Promise<unknown>,
  ): Promise<void> {
    const { holds, grants, exceptions, upstream, upstreamForReads } = this.dependencies;
    const body = readBody(bytes, headerOf(exchange, "content-type"), headerOf(exchange, "content-encoding"));
    if (!rules.some((rule) => matchesMethod(rule, exchange, body) && matchesField(rule, exchange, body)))
      return upstream.forward(exchange, bytes);

    const request = parsed(exchange, body);
    const values = grants.current?.values.flatMap(({ of, texts }) => (of === "lines" ? [] : texts));
    const isSave = grants.hasSample(shapeOf(request, values));
    const kinds = isSave ? [] : kindsOf(exchange, request, body);
    if (exceptions.cover(exchange, body) || grants.passesAlways(kinds))
      return upstreamForReads.forward(exchange, bytes);

    const write = await this.writeOf(exchange, bytes, body, kinds);
    // Check again, since a person may have allowed this kind of request while the form was fetched.
    if (grants.passesAlways(kinds)) return upstreamForReads.forward(exchange, bytes);
    await holds.admit(write);
    await responseClosed;
    holds.forget(write);
  }

  private async writeOf(exchange: Exchange, bytes: Buffer, body: Body, kinds: string[]): Promise<Write> {
    const { grants, upstream, upstreamForReads, lastForm } = this.dependencies;
    const form = await lastForm(urlOf(exchange));
    const mask = this.maskFor(exchange, body, form);
    const request = parsed(exchange, body);
    const overrides = overridesOf(exchange).flatMap(({ name, value }) => [name, value]);
    const view = viewOf(exchange, bytes, mask, form);
    const grant = grants.current;
    // Secrets are masked before the fields are hashed, so that not even a secret's hash is stored.
    const fields = request.fields?.map(({ name, value }) => ({ name: mask(name), value: mask(value) }));
    const sample: Sample | undefined = grant
      ? sampleOf({ ...request, url: mask(request.url), fields }, grant.values, form)
      : undefined;
    const isSignIn = grant?.by === "model" && view.fields.some(({ value }) => value.includes("{{secret:"));
    const isSave =
      grant &&
      sample &&
      !readingFamilyOf(request) &&
      (grant.by !== "model" ||
        (sample.ties.length > 0 && missingValues(sample.ties, grant.values).length === 0));
    return {
      fingerprint: digest([request.method, request.url, body.hash, ...overrides]),
      view: {
        ...view,
        allowance:
          isSave || isPlainWrite(request) || !kinds[0] ? undefined : allowanceFor(request, kinds[0], mask),
      },
      kinds,
      granted: grant && sample && !isSignIn ? { grant, sample } : undefined,
      objection: overrides.length > 0 ? "It has headers that change its meaning." : undefined,
      hasLeft: () => hasClientLeft(exchange),
      send: async () => (await within(ANSWER_MS, upstream.deliver(exchange, bytes))) ?? { fate: "unknown" },
      forward: () => void upstreamForReads.forward(exchange, bytes),
      reject: (status, text) => showPageWithCors(exchange.response, status, text),
    };
  }

  /**
   * After a takeover, passwords are masked too. The model may submit one that the person left in a form, or reload the
   * page that sent it.
   */
  private maskFor({ target }: Exchange, body: Body, form: Form | null): Mask {
    const { mask, takeovers } = this.dependencies;
    // The names are remembered, because a reload sends the same fields again with no form on the screen.
    if (form?.passwords?.length) this.passwordNames = form.passwords;
    if (!takeovers.hasBegunOne || takeovers.current) return mask;
    const fields = [...formFields(splitTarget(target).query), ...body.fields];
    const maskTyped = maskPasswords(fields, this.passwordNames);
    return (text) => maskTyped(mask(text));
  }
}

function parsed(exchange: Exchange, { opaque, fields }: Body): ParsedRequest {
  return { method: exchange.request.method ?? "", url: urlOf(exchange), fields: opaque ? undefined : fields };
}

/**
 * The ids under which a request could be always allowed, the broadest first. A request with an unreadable text body or
 * with override headers has none.
 */
function kindsOf(exchange: Exchange, request: ParsedRequest, body: Body): string[] {
  const isFile = body.opaque && !/text|xml|json|form/i.test(headerOf(exchange, "content-type"));
  if ((body.opaque && !isFile) || overridesOf(exchange).length > 0) return [];
  const family = claimedMethods(exchange, body).length === 0 && readingFamilyOf(request);
  return [...(family ? [family] : []), shapeOf(request)];
}

function allowanceFor(request: ParsedRequest, id: string, mask: Mask): Allowance {
  const address = `${request.method} ${request.url.replace(/\?.*/s, "")}`;
  const call = remoteCallOf(request);
  const description =
    id === readingFamilyOf(request)
      ? `all calls to ${new URL(request.url).host} that are named with a reading verb, such as read, search or get`
      : `${call ? `the call ${call} of` : "requests like this one to"} ${address}, with any values`;
  return { id, description: escapeInvisible(mask(description)).slice(0, 500) };
}

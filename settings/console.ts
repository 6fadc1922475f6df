import { ownToken } from "./home.js";
import { type Listen, urlOf } from "./listen.js";
import type { Settings } from "./settings.js";
import { readStack } from "./stack.js";

export const CONSOLE_PORT = 7380;

export interface ConsoleSettings {
  listen: Listen;
  /** The URL at which people reach the console, if that is not `listen` itself. */
  url?: string;
  token: string;
  /** The address of a namespace's workflows in Temporal's Web UI. */
  workflowsUrl?: string;
}

export function consoleSettings(settings: Settings): ConsoleSettings {
  const { listen: given, url, token = ownToken(settings.home) } = settings.console;
  const local = settings.temporal ? undefined : readStack(settings.home)?.ports;
  const port = given?.port || (local?.console ?? given?.port ?? CONSOLE_PORT);
  const listen = { host: given?.host ?? "127.0.0.1", port };
  const ui = settings.console.temporalUi ?? (local && `http://127.0.0.1:${local.temporalUi}`);
  const namespace = encodeURIComponent(settings.temporal?.namespace ?? "default");
  const workflowsUrl = ui ? `${ui.replace(/\/$/, "")}/namespaces/${namespace}/workflows` : undefined;
  return { listen, url, token, workflowsUrl };
}

/** Where people reach the console: the address that is given, or else the local stack's. */
export function consoleUrl(settings: Settings): string | undefined {
  const { url } = settings.console;
  return url ?? (settings.temporal ? undefined : urlOf(consoleSettings(settings).listen));
}

/** A link that signs its holder in. */
export function signedLink({ listen, url = urlOf(listen), token }: ConsoleSettings, path = "/"): string {
  return `${new URL(path, url).href}?token=${encodeURIComponent(token)}`;
}

/**
 * The link to a page, if a console is known. Links end up in logs, so the token is included only if the link works on
 * this machine alone.
 */
export function linkTo(settings: Settings, path: string): string | undefined {
  const { url } = settings.console;
  if (url) return new URL(path, url).href;
  if (settings.temporal) return undefined;
  const local = consoleSettings(settings);
  return local.listen.host === "127.0.0.1" ? signedLink(local, path) : urlOf(local.listen) + path;
}

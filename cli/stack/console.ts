import { CONSOLE_PORT, consoleSettings, signedLink } from "../../settings/console.js";
import type { Environment } from "../../settings/settings.js";
import { buildStamp, nodeLaunch } from "./daemon.js";
import type { Part } from "./part.js";

/** The settings that a client needs. Only the worker gets the model's key and the secrets. */
const SETTING =
  /^(DESKHAND_(CONSOLE_\w+|TEMPORAL_UI|STORE|QUEUE|MODELS|PROVIDER|ENCRYPTION_KEY)|AWS_(?!BEARER)\w+|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY)$/;

function settingsIn(env: Environment) {
  return Object.entries(env)
    .filter(([name]) => SETTING.test(name))
    .sort(([a], [b]) => a.localeCompare(b));
}

export const webConsole: Part = {
  name: "console",
  ports: { console: CONSOLE_PORT },
  addresses: (_, settings) => ({ console: signedLink(consoleSettings(settings)) }),

  plan({ settings, stack: { ports }, configures }, environment) {
    const old = environment && settingsIn(environment);
    // A command that only looks or steers changes no setting.
    const wanted = old && !configures ? old : settingsIn(settings.env);
    return {
      stamp: [buildStamp(), ports.temporal, ports.temporalUi, ports.store].join(),
      outdated: JSON.stringify(old) !== JSON.stringify(wanted),
      async launch() {
        // A port that the user names takes the place of the one that the stack picked.
        if (settings.console.listen?.port && (configures || !old))
          ports.console = settings.console.listen.port;
        return nodeLaunch("dist/cli/stack/console-main.js", Object.fromEntries(wanted));
      },
    };
  },

  // It listens only once it has reached Temporal.
  prepare: async () => {},
};

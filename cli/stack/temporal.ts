import { stackPath } from "../../settings/stack.js";
import { STATE_KEY } from "../../task/workflow.js";
import { execute } from "../install/programs.js";
import { nodeLaunch } from "./daemon.js";
import type { Part } from "./part.js";
import { INNER_PORTS } from "./proxy/ports.js";
import { programForData, startedProgram } from "./versions.js";

export const DYNAMIC_CONFIG = {
  "frontend.enableServerVersionCheck": false,
  // The default of 20 puts a floor of 50 ms under each of a turn's four dispatches.
  "history.transferProcessorMaxPollRPS": 1000,
  "system.enableActivityEagerExecution": true,
  // The default stretches every timer and retry interval to a second.
  "history.timerProcessorMaxTimeShift": "100ms",
  // A run that has just ended cannot be deleted until these have passed. Their defaults are 30 s.
  "history.transferProcessorUpdateAckInterval": "500ms",
  "history.visibilityProcessorUpdateAckInterval": "500ms",
  // Priority and fairness are exact only within one partition.
  "matching.numTaskqueueReadPartitions": 1,
  "matching.numTaskqueueWritePartitions": 1,
  "matching.enableFairness": true,
};

/** The user's own Temporal profiles must not redirect us. */
const NO_PROFILES = ["--disable-config-file", "--disable-config-env"];

/** Temporal's development server with its Web UI, on a SQLite file that is synced on each commit. Only its owner reaches it. */
export const temporal: Part = {
  name: "temporal",
  ports: { temporal: 7233, temporalUi: 8233 },
  addresses: ({ ports }) => ({
    temporal: `127.0.0.1:${ports.temporal}`,
    temporalUi: `http://127.0.0.1:${ports.temporalUi}`,
  }),

  plan: ({ settings, stack: { ports } }) => ({
    stamp: "owner only",
    async launch() {
      const server = [
        await programForData("temporal", settings),
        "server",
        "start-dev",
        "--ip=127.0.0.1",
        `--port=${INNER_PORTS.grpc}`,
        `--ui-port=${INNER_PORTS.webUi}`,
        // The name becomes part of a URL, where a # or ? in a folder's name would cut it short.
        "--db-filename=temporal.db",
        "--sqlite-pragma=journal_mode=WAL",
        "--sqlite-pragma=synchronous=FULL",
        // A task may be started before any worker has been there to add it.
        `--search-attribute=${STATE_KEY.name}=Keyword`,
        ...Object.entries(DYNAMIC_CONFIG).map(
          ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
        ),
        ...NO_PROFILES,
      ];
      const args = [`${ports.temporal}`, `${ports.temporalUi}`, ...server];
      const env = { TEMPORAL_VERSION_CHECK_DISABLED: "1" };
      return {
        ...nodeLaunch("dist/cli/stack/proxy/temporal-main.js", env, args),
        cwd: stackPath(settings.home),
      };
    },
  }),

  // The server would forget a closed workflow after a day.
  async prepare({ settings, stack: { ports } }) {
    const update = ["operator", "namespace", "update", "--namespace=default", "--retention=30d"];
    const address = `--address=127.0.0.1:${ports.temporal}`;
    await execute(await startedProgram("temporal", settings), [...update, address, ...NO_PROFILES]);
  },
};

import Sequencer from "@jest/test-sequencer";

/** The folders whose files take longest, slowest first. */
const SLOW = [
  "rows",
  "apps",
  "listed-apps",
  "upgrade",
  "batch",
  "fleet",
  "tasks",
  "desktop-steps",
  "network",
  "console",
  "executor",
  "cli",
];

const rankOf = ({ path }) => {
  const rank = SLOW.findIndex((folder) => path.includes(`/test/${folder}/`));
  return rank < 0 ? SLOW.length : rank;
};

/** Starts the slow files first. In a fresh clone jest knows no timings, and might end the run with one of them alone. */
export default class SlowFirst extends Sequencer {
  sort(tests) {
    return super.sort(tests).toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}

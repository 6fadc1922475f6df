// Every command and flag. A command's code is loaded only when it runs, which keeps --help instant.
import { Command } from "commander";
import { manifest } from "../settings/package.js";
import type { Settings } from "../settings/settings.js";
import { brief } from "../task/text.js";
import { say } from "./terminal.js";

/** A command gets the settings, its arguments and its options. What it returns is the exit status. */
type Handler<Args extends unknown[]> = (settings: Settings, ...args: Args) => Promise<number | void>;

function lazy<Args extends unknown[]>(load: () => Promise<Handler<Args>>) {
  return async (...args: Args) => {
    const { readSettings } = await import("../settings/read.js");
    const settings = readSettings();
    process.exitCode = (await (await load())(settings, ...args)) ?? 0;
  };
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export const program = new Command("deskhand")
  .description("Claude does office work on a sandboxed Linux desktop, as durable Temporal workflows.")
  .version(manifest().version)
  .exitOverride()
  .configureOutput({ outputError: (message) => say(brief(message, 2000), "red") });

function command(usage: string, description: string, parent = program): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--json", "print the result as one JSON value");
}

const OUT = ["--out <dir>", "where the task's files go (default: a new folder under ./out)"] as const;
const BY = ["--by <name>", "who you are, for the record (default: your user name)"] as const;
const NOTE = ["--note <text>", "a word to the model"] as const;

program.commandsGroup("Tasks:");
command("run <goal|file>", "start a task and follow it to its end")
  .option("--detach", "start it and return")
  .option("--id <id>", "the same id never starts a second task")
  .option("--input <name=value>", "fill a {{placeholder}}", collect)
  .option(...OUT)
  .optionsGroup("Task fields (a flag that can be repeated adds to the task file's list):")
  .option("--open <url|file>", "open this before the first turn")
  .option("--file <path>", "copy a file into ~/work", collect)
  .option("--allow <host>", "let the desktop reach a host; '*' is every public one", collect)
  .option("--approve <rule>", "hold requests for a person: writes, or 'POST host/path*'", collect)
  .option("--tool <name>", "add a tool: bash or editor", collect)
  .option("--secret <name>", "let the model type one of the worker's secrets", collect)
  .option("--check <command>", "a shell command that must pass in ~/work", collect)
  .option("--profile <name>", "keep browser logins under this name")
  .option("--model <id>", "the Claude model")
  .option("--effort <level>", "low, medium, high, xhigh or max")
  .option("--display <size>", "such as 1280x800")
  .option("--turns <n>", "ask before taking more turns than this")
  .option("--usd <n>", "ask before spending more dollars than this")
  .action(lazy(async () => (await import("./commands/run.js")).run));
command("wait <id>", "follow a task to its end, and fetch its files")
  .option(...OUT)
  .option("--pending", "return as soon as a person is needed")
  .action(lazy(async () => (await import("./commands/look.js")).wait));
command("status <id>", "show how a task stands").action(
  lazy(async () => (await import("./commands/look.js")).status),
);
command("list", "show recent tasks")
  .option("--waiting", "only those that wait for a person")
  .option("--limit <n>", "how many", "50")
  .action(lazy(async () => (await import("./commands/look.js")).list));
command("demo", "run an example with a scripted model; needs no key").action(
  lazy(async () => (await import("./commands/demo.js")).demo),
);

function withTableFlags(command: Command): Command {
  return command
    .option("--input <name=value>", "fill a {{placeholder}} that no column fills", collect)
    .option("--no-routine", "have the model do all the work")
    .optionsGroup("The table:")
    .option(
      "--key <column>",
      "a column that names a row; repeat it for several (default: the task's table.key)",
      collect,
    )
    .option("--limit <n>", "run only the first n rows that are not done")
    .option("--parallel <n>", "run this many rows at a time")
    .option("--usd <n>", "ask before spending more dollars than this on the whole table")
    .option("--retry-failed", "also run the rows that failed in an earlier batch")
    .option("--again", "run every row, whatever earlier batches did")
    .option("--allow-twins", "run rows that look like ones entered under another name or key")
    .option("--encoding <name>", "of a CSV file, such as windows-1252 (default: UTF-8)")
    .option("--sheet <name>", "of a workbook");
}

program.commandsGroup("Tables and schedules:");
withTableFlags(
  command("batch <file> <table>", "run a task once for each row of a CSV or XLSX file")
    .option("--detach", "start it and return")
    .option("--id <id>", "the same id never starts a second batch")
    .option("--out <dir>", "where results.csv and the files go (default: a new folder under ./out)"),
)
  .option("--dry-run", "look each row up and fill its form, and save nothing")
  .option("--redo <key>", "run this row, whatever earlier batches did", collect)
  .action(lazy(async () => (await import("./commands/batch.js")).batch));
const schedule = program.command("schedule").description("add, list and remove recurring tasks");
const scheduling = () => import("./commands/schedule.js");
withTableFlags(
  command("add <file> [table]", "run a task, or a batch, at set times", schedule)
    .requiredOption("--cron <line>", "minute, hour, day, month and weekday, as in '0 7 * * MON'")
    .option("--timezone <name>", "such as Europe/Berlin (default: this machine's)")
    .option("--id <id>", "the schedule's name (default: the task's)")
    .option("--out <dir>", "each run writes into a new folder under this one", "out"),
).action(lazy(async () => (await scheduling()).add));
command("list", "show the schedules and their next runs", schedule).action(
  lazy(async () => (await scheduling()).list),
);
command("remove <id>", "remove a schedule; a run under way goes on", schedule).action(
  lazy(async () => (await scheduling()).remove),
);

const routine = program
  .command("routine")
  .description("show or forget the routine that the model has written");
const routines = () => import("./commands/routine.js");
command("show <file>", "print a task file's routine as YAML", routine).action(
  lazy(async () => (await routines()).show),
);
command("forget <file>", "drop it, and the approvals of its saves", routine).action(
  lazy(async () => (await routines()).forget),
);

program.commandsGroup("Deciding and steering:");
const allowed = program
  .command("allowed")
  .description("list and take back what approve --always has let through");
command("list <file>", "show what is always allowed for a task file", allowed).action(
  lazy(async () => (await routines()).listAllowed),
);
command("remove <file> <id>", "have such requests wait for a person again", allowed).action(
  lazy(async () => (await routines()).removeAllowed),
);
const steering = () => import("./commands/steer.js");
command("approve <id> <request>", "approve a pending request")
  .option("--always", "also let requests of its kind through from now on")
  .option(...NOTE)
  .option(...BY)
  .action(lazy(async () => (await steering()).approve));
command("deny <id> <request>", "deny a pending request")
  .option(...NOTE)
  .option(...BY)
  .action(lazy(async () => (await steering()).deny));
command("answer <id> <request> <text>", "answer a question, or help a task that is stuck")
  .option(...BY)
  .action(lazy(async () => (await steering()).answer));
command("tell <id> <text>", "tell the model something before its next turn")
  .option(...BY)
  .action(lazy(async () => (await steering()).tell));
command("pause <id>", "stop a task before its next action")
  .option(...BY)
  .action(lazy(async () => (await steering()).pause));
command("resume <id>", "let a paused task go on")
  .option(...BY)
  .action(lazy(async () => (await steering()).resume));
command("cancel <id>", "end a task; its files are kept")
  .option(...BY)
  .action(lazy(async () => (await steering()).cancel));

const user = program.command("user").description("add, list and remove the people who use the console");
const users = () => import("./commands/user.js");
command("add <name>", "give a person a link of their own", user)
  .requiredOption("--role <role>", "viewer, approver or operator")
  .action(lazy(async () => (await users()).add));
command("list", "show the people and their roles", user).action(lazy(async () => (await users()).list));
command("remove <name>", "end a person's link and their sessions", user).action(
  lazy(async () => (await users()).remove),
);

program.commandsGroup("Records:");
command("export <id>", "write a task's audit trail and an offline report, and verify them")
  .requiredOption("--out <dir>", "where they go")
  .action(lazy(async () => (await import("./commands/audit.js")).exportTask));
command("verify <dir>", "check an export again, without the store").action(
  lazy(async () => (await import("./commands/audit.js")).verify),
);
command("delete <id>", "remove an ended task's log, screenshots and files").action(
  lazy(async () => (await import("./commands/audit.js")).deleteTask),
);

program.commandsGroup("This machine:");
command("up", "start the local stack in the background")
  .option("--at-boot", "and from now on with the machine, as a systemd user unit")
  .action(lazy(async () => (await import("./commands/stack.js")).up));
command("down", "stop the local stack and its desktops; tasks are kept").action(
  lazy(async () => (await import("./commands/stack.js")).down),
);
program
  .command("worker")
  .description("run a worker in the foreground")
  .action(lazy(async () => (await import("./commands/worker.js")).work));
command("console", "serve the web console in the foreground").action(
  lazy(async () => (await import("./commands/console.js")).showConsole),
);
program
  .command("mcp <folder>")
  .description("let another agent run a folder's task files, over MCP on standard input and output")
  .option("--usd <n>", "start no task once those of the last 24 hours have cost this many dollars", "100")
  .option(
    "--batch-usd <n>",
    "a batch waits for a person after this many dollars (default: its task's limits.usd)",
  )
  .action(lazy(async () => (await import("./commands/mcp.js")).mcp));
command("drain", "let this machine's worker finish its desktops, take no more, and exit").action(
  lazy(async () => (await import("./commands/drain.js")).drain),
);
command("setup", "install what is missing").action(
  lazy(async () => (await import("./commands/setup.js")).setup),
);
command("doctor", "say what is wrong and how to mend it")
  .option("--url <url>", "also try to reach this site, or the server of this notify URL", collect)
  .option("--live", "also run a short task with the real model, and say what its API refused")
  .option("--model <id>", "the Claude model of --live")
  .option("--usd <n>", "the most that --live may spend (default: 0.50)")
  .action(lazy(async () => (await import("./commands/doctor.js")).doctor));
program.commandsGroup("Help:").helpCommand(true);

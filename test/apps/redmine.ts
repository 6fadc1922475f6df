import { join } from "node:path";
import { packageFile } from "../../settings/package.js";
import { type Program, query, seededFolder, serve } from "./app.js";

/** An issue as Redmine's database holds it. */
export interface Ticket {
  id: number;
  subject: string;
  description: string;
  tracker: string;
  priority: string;
  assignee: string | null;
  due: string | null;
}

export type Redmine = Awaited<ReturnType<typeof startRedmine>>;
export type TicketRow = ReturnType<typeof ticketRows>[number];

const PASSWORD = "quiet-Harbor-4821";

const TICKETS = `
  SELECT issues.id, subject, coalesce(issues.description, '') AS description, trackers.name AS tracker,
    priorities.name AS priority, firstname || ' ' || lastname AS assignee, due_date AS due
  FROM issues
  JOIN trackers ON trackers.id = tracker_id
  JOIN enumerations AS priorities ON priorities.id = priority_id
  LEFT JOIN users ON users.id = assigned_to_id
  ORDER BY issues.id`;

/** A Redmine of its own, where the user `clerk` may sign in, and the project `office` has no issues yet. */
export async function startRedmine() {
  const folder = await seededFolder("redmine", script("seed.rb"));
  const database = join(folder, "redmine.sqlite");
  return {
    ...(await serve("Redmine", script("serve.rb"), folder)),
    password: PASSWORD,
    /** Redmine stores line breaks as CRLF. They are line feeds again here, so that they compare with a row's. */
    tickets: (): Ticket[] =>
      query<Ticket>(database, TICKETS).map((ticket) => ({
        ...ticket,
        description: ticket.description.replaceAll("\r\n", "\n"),
      })),
    expireLogins: () => void query(database, "DELETE FROM tokens WHERE action IN ('session', 'autologin')"),
  };
}

function script(name: string): Program {
  return { command: ["ruby", packageFile(`examples/redmine/${name}`)], env: { PASSWORD } };
}

const TEXTS = [
  ["Printer on floor 2 jams", "It jams on every second page."],
  ["Tür zum Büro schließt nicht", "Gemeldet von Frau Köhler.\nBitte bis Freitag prüfen.\n\nDanke!"],
  ['Order the "ergonomic" chairs', 'Ask for the "Plus" model, not last year\'s.'],
  ["R&D wants Q&A access", "Both R&D and Sales &amp; Marketing asked."],
  ["Alert when stock < 10", "The rule is <b>stock < 10</b> and orders > 0."],
  ["Renew the café's lease", "Steps:\n1. Call the landlord\n2. Sign, scan, file"],
  ["VPN is 50% slower since #12", "See C:\\logs\\vpn.txt; it costs 5 € a day."],
] as const;
const TRACKERS = ["Bug", "Feature", "Support"];
const PRIORITIES = ["Normal", "High", "Low", "Urgent", "Immediate"];
const ASSIGNEES = ["Anna Berg", "Jürgen Müller", "Anna Bergmann", "Siobhan O'Brien"];

/** The same rows each time. A longer list begins with the rows of a shorter one. */
export function ticketRows(count: number) {
  return Array.from({ length: count }, (_, at) => {
    const [title, description] = TEXTS[at % TEXTS.length]!;
    // Refs come in pairs such as OF-100A and OF-100, so that a search for the second finds the first as well.
    const pair = 100 + Math.floor(at / 2);
    return {
      ref: at % 2 === 0 ? `OF-${pair}A` : `OF-${pair}`,
      title,
      description,
      tracker: TRACKERS[at % TRACKERS.length]!,
      priority: PRIORITIES[at % PRIORITIES.length]!,
      assignee: ASSIGNEES[at % ASSIGNEES.length]!,
      due: new Date(Date.UTC(2027, 1, 3 + ((at * 11) % 300))).toISOString().slice(0, 10),
    };
  });
}

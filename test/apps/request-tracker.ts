// No routine is written for this app, and nothing in Deskhand is tuned to it. It shows how Deskhand does on a new one.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../../settings/package.js";
import { type Program, query, seededFolder, serve } from "./app.js";
import { ticketRows } from "./redmine.js";

/** A ticket as Request Tracker's database holds it. It is a card here, since a `Ticket` is Redmine's. */
export interface Card {
  id: number;
  queue: string;
  subject: string;
  description: string;
  assignee: string | null;
  category: string | null;
  due: string | null;
  minutes: number;
}

export type RequestTracker = Awaited<ReturnType<typeof startRequestTracker>>;
export type CardRow = ReturnType<typeof cardRows>[number];

const PASSWORD = "brisk-Lantern-6154";

const CARDS = `
  SELECT Tickets.id, Queues.Name AS queue, Tickets.Subject AS subject,
    coalesce(CAST(Attachments.Content AS TEXT), '') AS description, ContentEncoding AS encoding,
    CASE Users.Name WHEN 'Nobody' THEN NULL ELSE RealName END AS assignee,
    (SELECT value.Content FROM ObjectCustomFieldValues AS value
      WHERE value.ObjectType = 'RT::Ticket' AND value.ObjectId = Tickets.id AND NOT value.Disabled) AS category,
    nullif(date(Due), '1970-01-01') AS due, TimeEstimated AS minutes
  FROM Tickets JOIN Queues ON Queues.id = Queue JOIN Users ON Users.id = Owner
  JOIN Transactions ON ObjectType = 'RT::Ticket' AND ObjectId = Tickets.id AND Transactions.Type = 'Create'
  LEFT JOIN Attachments ON TransactionId = Transactions.id AND ContentType = 'text/plain'
  ORDER BY Tickets.id`;

type StoredCard = Card & { encoding: string | null };

/** A Request Tracker of its own, where the user `clerk` may sign in, and the queue `Office` has no tickets yet. */
export async function startRequestTracker() {
  const folder = await seededFolder("request-tracker", script("request-tracker-seed.pl"));
  const sessions = join(folder, "sessions");
  return {
    ...(await serve("Request Tracker", script("request-tracker-serve.pl"), folder)),
    password: PASSWORD,
    cards: () => query<StoredCard>(join(folder, "rt.sqlite"), CARDS).map(decoded),
    expireLogins() {
      for (const name of readdirSync(sessions)) rmSync(join(sessions, name), { force: true });
    },
  };
}

/** On SQLite, a text that is not ASCII is stored as quoted-printable. */
function decoded({ encoding, ...card }: StoredCard): Card {
  if (encoding !== "quoted-printable") return card;
  const escaped = card.description.replaceAll("=\n", "").replaceAll("%", "%25").replaceAll("=", "%");
  return { ...card, description: decodeURIComponent(escaped) };
}

function script(name: string): Program {
  return { command: ["perl", packageFile(`test/apps/${name}`)], env: { PASSWORD } };
}

const CATEGORIES = ["IT", "Facilities", "Legal & Contracts", "IT Security", "Büromaterial"];

/** The same rows each time, with the awkward texts, refs and names of Redmine's. */
export function cardRows(count: number) {
  return ticketRows(count).map(({ ref, title, description, assignee, due }, at) => ({
    ref,
    title,
    description,
    assignee,
    category: CATEGORIES[at % CATEGORIES.length]!,
    due,
    minutes: 15 + ((at * 35) % 240),
  }));
}

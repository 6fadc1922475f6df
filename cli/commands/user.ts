import { consoleSettings, signedLink } from "../../settings/console.js";
import type { Settings } from "../../settings/settings.js";
import { withDeskhand } from "../connect.js";
import { fields, type Output, print } from "../terminal.js";

export async function add(
  settings: Settings,
  given: string,
  options: Output & { role: string },
): Promise<void> {
  const { name, role, token } = await withDeskhand(settings, async (deskhand) =>
    (await deskhand.users()).add(given, options.role),
  );
  const link = signedLink({ ...consoleSettings(settings), token });
  print(
    options,
    { name, role, token, link },
    `This link signs ${name} in as ${role}. It is shown only now:\n${link}`,
  );
}

export async function list(settings: Settings, options: Output): Promise<void> {
  const users = await withDeskhand(settings, async (deskhand) => (await deskhand.users()).list());
  const text = fields(users.map(({ name, role }) => [name, role]));
  print(options, users, text || 'There is no user yet. "deskhand user add NAME --role approver" adds one.');
}

export async function remove(settings: Settings, name: string, options: Output): Promise<void> {
  await withDeskhand(settings, async (deskhand) => (await deskhand.users()).remove(name));
  print(options, { name, removed: true }, `${name} is removed, and signed out everywhere.`);
}

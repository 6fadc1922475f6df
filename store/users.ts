import { randomBytes } from "node:crypto";
import pMap from "p-map";
import { z } from "zod";
import { InputError } from "../task/errors.js";
import { Hash } from "../task/log.js";
import { Role, type Visitor } from "../task/roles.js";
import { brief } from "../task/text.js";
import { AT_ONCE } from "./batches.js";
import { hashOf } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { format, StoredRecord } from "./records.js";

/** A user's id is made from the name, and begins each of their tokens and cookies. */
const ID_LENGTH = 16;

/** A name is written to logs and terminals, so it must have no control or text-direction characters. */
const NAME = /^(?=.*[\p{L}\p{N}])[^\p{C}\p{Zl}\p{Zp}]{1,100}$/u;

const StoredUser = z.object({
  format,
  name: z.string(),
  role: Role,
  added: z.iso.datetime(),
  tokenHash: Hash,
});

export type User = Pick<z.infer<typeof StoredUser>, "name" | "role" | "added">;

/** Someone who can sign in. The console's owner has the id `owner`, and no record. */
export interface Account extends Visitor {
  id: string;
  tokenHash: Hash;
}

/** `tokenHash` names the token that the session was opened with. The session ends when that token is revoked. */
const Session = z.object({ format, tokenHash: Hash, ends: z.iso.datetime() });

const sessionsOf = (userId: string) => `users/${userId}/sessions/`;
const hasEnded = ({ ends }: z.infer<typeof Session>) => Date.parse(ends) <= Date.now();

const idOf = (name: string) => hashOf(name.normalize("NFKC").trim().toLowerCase()).slice(0, ID_LENGTH);

/** The user's id in a token or a cookie. Undefined if the text is not in the form that we issue. */
function userIdIn(credential: string): string | undefined {
  return /^([0-9a-f]{16}|owner)-[\w-]{43}$/.exec(credential)?.[1];
}

function newCredential(userId: string): string {
  return `${userId}-${randomBytes(32).toString("base64url")}`;
}

/** The console's users and their browsers' sessions. Of a token or a cookie, only the hash is stored. */
export class Users {
  constructor(private readonly bucket: Bucket) {}

  /** Returns the new user with their token. Only its hash is stored, so it cannot be shown again. */
  async add(given: string, role: string): Promise<User & { token: string }> {
    const name = given.trim();
    if (!NAME.test(name))
      throw new InputError("A name has up to 100 characters, with a letter or a digit, on one line.");
    const { data } = Role.safeParse(role);
    if (!data)
      throw new InputError(`There is no role "${brief(role)}". The roles are ${Role.options.join(", ")}.`);
    const id = idOf(name);
    const taken = await this.record(id).read();
    if (taken)
      throw new InputError(
        `${taken.name} is a user already. For a new link or another role, remove them first.`,
      );
    const token = newCredential(id);
    const user = { name, role: data, added: new Date().toISOString() };
    await this.record(id).write({ ...user, tokenHash: hashOf(token) });
    return { ...user, token };
  }

  async list(): Promise<User[]> {
    const stored = await pMap(await this.bucket.list("users/"), (id) => this.record(id).read(), AT_ONCE);
    return stored
      .flatMap((user) => (user ? { name: user.name, role: user.role, added: user.added } : []))
      .toSorted((a, b) => a.name.localeCompare(b.name));
  }

  /** Removes a user and their sessions. */
  async remove(name: string): Promise<void> {
    const id = idOf(name);
    if (!(await this.record(id).read()))
      throw new InputError(`There is no user ${brief(name)}. "deskhand user list" shows them all.`);
    await this.bucket.deletePrefix(`users/${id}/`);
  }

  async byId(id: string): Promise<Account | undefined> {
    const user = await this.record(id).read();
    return user && { id, name: user.name, role: user.role, tokenHash: user.tokenHash };
  }

  async byToken(token: string): Promise<Account | undefined> {
    const id = userIdIn(token);
    const account = id ? await this.byId(id) : undefined;
    return account?.tokenHash === hashOf(token) ? account : undefined;
  }

  /** Begins a session, or makes the one of `cookie` last longer. Returns its cookie. */
  async keepSession({ id, tokenHash }: Account, ends: Date, cookie = newCredential(id)): Promise<string> {
    await this.dropEndedSessions(id);
    await this.sessionNamed(id, hashOf(cookie)).write({ tokenHash, ends: ends.toISOString() });
    return cookie;
  }

  /** The account that a session cookie belongs to. Undefined if the session has ended. */
  async sessionOf(cookie: string): Promise<Pick<Account, "id" | "tokenHash"> | undefined> {
    const id = userIdIn(cookie);
    const session = id && (await this.sessionNamed(id, hashOf(cookie)).read());
    return session && !hasEnded(session) ? { id, tokenHash: session.tokenHash } : undefined;
  }

  async endSession(cookie: string): Promise<void> {
    const id = userIdIn(cookie);
    if (id) await this.bucket.deletePrefix(`${sessionsOf(id)}${hashOf(cookie)}/`);
  }

  private async dropEndedSessions(userId: string): Promise<void> {
    const drop = async (name: string) => {
      const session = await this.sessionNamed(userId, name).read();
      if (session && hasEnded(session)) await this.bucket.deletePrefix(`${sessionsOf(userId)}${name}/`);
    };
    await pMap(await this.bucket.list(sessionsOf(userId)), drop, AT_ONCE);
  }

  private record(id: string): StoredRecord<typeof StoredUser> {
    return new StoredRecord(this.bucket, `users/${id}/user.json`, StoredUser);
  }

  private sessionNamed(userId: string, name: string): StoredRecord<typeof Session> {
    return new StoredRecord(this.bucket, `${sessionsOf(userId)}${name}/session.json`, Session);
  }
}

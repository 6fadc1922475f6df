import type { DataRecord } from "./closest.js";
import { treeRecords } from "./json.js";

/** Each kind of token may end with the body, so that one left open is not searched for again and again. */
const TOKEN = /<!\[CDATA\[(.*?)(?:\]\]>|$)|<!--.*?(?:-->|$)|<([^<>]*)>?|([^<]+)/gs;
const ENTITIES = new Map(Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" }));

/** An element's texts, attributes and elements, by their names. */
type Members = Map<string, unknown[]>;

/** Reads XML as the JSON that it would be, where an element that repeats is an array. Gives nothing for other text. */
export function xmlRecords(body: string): DataRecord[] | undefined {
  if (!/^\s*<[?\w]/.test(body)) return undefined;
  const root: Members = new Map();
  const open: { name: string; members: Members }[] = [];
  const add = (name: string, member: unknown) => {
    const members = open.at(-1)?.members ?? root;
    const named = members.get(name) ?? [];
    named.push(member);
    members.set(name, named);
  };
  const close = () => {
    const element = open.pop();
    if (element) add(element.name, asJson(element.members));
  };
  for (const [, literal, tag, text] of body.matchAll(TOKEN)) {
    if (literal !== undefined || text?.trim()) add("", literal ?? unescaped(text ?? ""));
    else if (tag?.startsWith("/")) close();
    else if (tag && !/^[?!]/.test(tag)) {
      open.push({ name: tag.split(/[\s/]/, 1).join(), members: new Map() });
      for (const [, name = "", , value = ""] of tag.matchAll(/\s([^\s=]+)=(["'])(.*?)(?:\2|$)/gs))
        add(name, unescaped(value));
      if (tag.endsWith("/")) close();
    }
  }
  while (open.length > 0) close();
  return treeRecords(asJson(root));
}

function asJson(members: Members): unknown {
  if (members.size === 1 && members.has("")) return members.get("")?.join("");
  return Object.fromEntries([...members].map(([name, all]) => [name, all.length > 1 ? all : all[0]]));
}

function unescaped(text: string): string {
  return text.replace(/&(#x[\da-f]{1,5}|#\d{1,6}|[a-z]{2,4});/gi, (entity, name: string) =>
    name.startsWith("#") ? String.fromCodePoint(Number(`0${name.slice(1)}`)) : (ENTITIES.get(name) ?? entity),
  );
}

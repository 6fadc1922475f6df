import type { DataRecord } from "./closest.js";

/** Strings, so as to skip them, then numbers and the placeholder that a secret number was masked by. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*|\{\{secret:[^{}"]*\}\}/g;

/** Under these keys, an answer repeats what it was asked. */
const QUESTION = /^(q|query|search|filters?|params)$/i;

interface Pending {
  node: unknown;
  record: number;
  name?: string;
  local?: boolean;
}

/** The records of JSON, or of lines of JSON. Gives nothing for any other text. */
export function jsonRecords(body: string): DataRecord[] | undefined {
  if (!/^\s*[[{"]/.test(body)) return undefined;
  const root = parse(body) ?? parse(`[${body.trim().replace(/\}\r?\n\{/g, "},{")}]`);
  return root === undefined || (body.trimStart().startsWith('"') && typeof root !== "string")
    ? undefined
    : treeRecords(root);
}

/** Numbers become strings, since a long one would lose digits. */
function parse(text: string): unknown {
  try {
    return JSON.parse(text.replace(TOKEN, (token) => (token.startsWith('"') ? token : `"${token}"`)));
  } catch {
    return undefined;
  }
}

/** An object is one record with the objects in it. Each object or array in an array is a record of its own. */
export function treeRecords(root: unknown): DataRecord[] {
  const records: DataRecord[] = [{ list: 0, values: [] }];
  // The loop reaches what is added to this meanwhile. Recursion would overflow on a deeply nested body.
  const pending: Pending[] = [{ node: root, record: 0 }];
  for (const { node, record, name, local } of pending) {
    if (!isNested(node)) {
      records[record]?.values.push({ text: String(node), name, local });
      continue;
    }
    const list = records.length;
    const members = Object.entries(node);
    const isMap = !Array.isArray(node) && isListByKey(members);
    for (const [key, member] of members) {
      if (isMap || (Array.isArray(node) && isNested(member))) {
        const item =
          records.push({ parent: record, list, values: isMap ? [{ text: key, name: "id" }] : [] }) - 1;
        pending.push({ node: member, record: item });
      } else if (Array.isArray(node)) pending.push({ node: member, record, name, local });
      else pending.push({ node: member, record, name: key, local: local || QUESTION.test(key) });
    }
  }
  return records;
}

function isNested(node: unknown): node is object {
  return typeof node === "object" && node !== null;
}

/** Whether an object is a list in all but form: it has only objects, under ids or all with the same fields. */
function isListByKey(members: [string, unknown][]): boolean {
  const shapes = members.map(([, member]) => isNested(member) && Object.keys(member).slice(0, 20).join());
  if (shapes.includes(false)) return false;
  return members.every(([key]) => /\d/.test(key)) || (shapes.length > 1 && new Set(shapes).size === 1);
}

import type { Socket } from "node:net";

const END_OF_HEAD = /\r?\n\r?\n/;
const LENGTH = /^content-length:(.*)\r?\n/gim;
const INTERIM = /^HTTP\/[\d.]+ 1\d\d/;

/**
 * Merges repeated, equal `Content-Length` headers in the next response on this socket. RFC 9110 allows the repetition
 * and browsers accept it, but Node's parser has no setting under which it does.
 */
export function mergeRepeatedLengths(socket: Socket, maxHeadBytes: number): void {
  const push = socket.push.bind(socket);
  let unread = "";
  socket.push = (chunk: Buffer | null) => {
    unread += chunk?.toString("latin1") ?? "";
    let heads = "";
    let isFinal = chunk === null;
    for (let end = END_OF_HEAD.exec(unread); end && !isFinal; end = END_OF_HEAD.exec(unread)) {
      const head = unread.slice(0, end.index + end[0].length);
      unread = unread.slice(head.length);
      heads += withOneLength(head);
      isFinal = !INTERIM.test(head);
    }
    if (!isFinal && unread.length <= maxHeadBytes) return heads === "" || push(Buffer.from(heads, "latin1"));
    Reflect.deleteProperty(socket, "push");
    const wantsMore = push(Buffer.from(heads + unread, "latin1"));
    return chunk === null ? push(null) : wantsMore;
  };
}

/** Lengths that differ are left for the parser to refuse. */
function withOneLength(head: string): string {
  const lengths = [...head.matchAll(LENGTH)].flatMap(([, list = ""]) =>
    list.split(",").map((one) => one.trim()),
  );
  if (lengths.length < 2 || new Set(lengths).size > 1) return head;
  return head.replace(LENGTH, "").replace("\n", () => `\nContent-Length: ${lengths[0]}\r\n`);
}

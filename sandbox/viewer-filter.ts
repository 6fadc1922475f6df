/** A viewer's messages in RFB 3.8 (RFC 6143, section 7.5). */
const PIXEL_FORMAT = 0;
const ENCODINGS = 2;
const UPDATE_REQUEST = 3;
const KEY = 4;
const POINTER = 5;
const CUT_TEXT = 6;

/**
 * What a viewer must send first: the version, the security type None, and the flag that shares the desktop with other
 * viewers.
 */
const GREETING = [Buffer.from("RFB 003.008\n"), Buffer.of(1), Buffer.of(1)];

/** Raw, CopyRect, Tight, Hextile, ZRLE, LastRect and Cursor. Any other could bring messages that we cannot read. */
const KNOWN_ENCODINGS = [0, 1, 7, 5, 16, -224, -239];
const isQuality = (code: number) => (code >= -32 && code <= -23) || (code >= -256 && code <= -247);

const MAX_CUT_TEXT_BYTES = 2 ** 20;

interface ViewerMessage {
  bytes: Buffer;
  /** The message is a key or pointer event. */
  isInput: boolean;
}

/**
 * Splits a viewer's stream into messages, so that input can be told from requests to see the screen. It drops clipboard
 * messages, and throws on any that it does not know.
 */
export class ViewerFilter {
  private unread = Buffer.alloc(0);
  private readonly greeting = [...GREETING];

  read(chunk: Buffer): ViewerMessage[] {
    this.unread = Buffer.concat([this.unread, chunk]);
    const messages: ViewerMessage[] = [];
    for (let length = this.nextLength(); length <= this.unread.length; length = this.nextLength()) {
      const bytes = this.unread.subarray(0, length);
      this.unread = this.unread.subarray(length);
      const expected = this.greeting.shift();
      if (expected && !expected.equals(bytes)) throw new Error("The viewer must speak RFB 3.8, and share.");
      if (expected) messages.push({ bytes, isInput: false });
      else if (bytes[0] === ENCODINGS) messages.push({ bytes: withKnownEncodings(bytes), isInput: false });
      else if (bytes[0] !== CUT_TEXT)
        messages.push({ bytes, isInput: bytes[0] === KEY || bytes[0] === POINTER });
    }
    return messages;
  }

  /** The length of the next message, or Infinity until enough bytes have arrived to tell. */
  private nextLength(): number {
    const { unread } = this;
    if (this.greeting[0]) return this.greeting[0].length;
    switch (unread[0]) {
      case undefined:
        return Infinity;
      case PIXEL_FORMAT:
        return 20;
      case ENCODINGS:
        return unread.length < 4 ? Infinity : 4 + 4 * unread.readUInt16BE(2);
      case UPDATE_REQUEST:
        return 10;
      case KEY:
        return 8;
      case POINTER:
        return 6;
      case CUT_TEXT:
        if (unread.length < 8) return Infinity;
        if (unread.readUInt32BE(4) > MAX_CUT_TEXT_BYTES)
          throw new Error("The viewer's clipboard is too large.");
        return 8 + unread.readUInt32BE(4);
      default:
        throw new Error(`The viewer sent a message of the unknown type ${unread[0]}.`);
    }
  }
}

function withKnownEncodings(message: Buffer): Buffer {
  const kept: Buffer[] = [];
  for (let at = 4; at < message.length; at += 4) {
    const code = message.readInt32BE(at);
    if (KNOWN_ENCODINGS.includes(code) || isQuality(code)) kept.push(message.subarray(at, at + 4));
  }
  return Buffer.concat([Buffer.of(ENCODINGS, 0, kept.length >> 8, kept.length), ...kept]);
}

/** The keys and buttons that a viewer holds down. */
export class HeldInput {
  private readonly releases = new Map<number | "buttons", Buffer>();

  /** Takes note of an input message that reaches the desktop. */
  note(bytes: Buffer): void {
    const what = bytes[0] === KEY ? bytes.readUInt32BE(4) : "buttons";
    // The second byte of both messages says what is down.
    if (bytes[1] === 0) this.releases.delete(what);
    else this.releases.set(what, Buffer.from(bytes).fill(0, 1, 2));
  }

  /** The messages that release all of those keys and buttons. */
  release(): Buffer {
    return Buffer.concat([...this.releases.values()]);
  }
}

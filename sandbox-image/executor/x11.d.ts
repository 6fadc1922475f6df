/** The part of the `x11` package that we use. It ships no types. */
declare module "x11" {
  import type { EventEmitter } from "node:events";

  /** Returning true marks an error as handled. */
  export type Callback<T> = (error: Error | null | undefined, value: T) => boolean;

  export type XEvent =
    | { name: "DamageNotify"; area: { x: number; y: number; w: number; h: number } }
    | { name: "ClientMessage"; data: number[] }
    // The first is from XFixes and tells of a new owner; the second is an owner's answer.
    | { name: "SelectionNotify"; owner: number }
    | { name: "SelectionNotify"; property: number }
    | ({ name: "SelectionRequest" } & SelectionRequest)
    | { name: "ReparentNotify" }
    | { name: "other" };

  export interface SelectionRequest {
    time: number;
    requestor: number;
    selection: number;
    target: number;
    property: number;
  }

  export interface Property {
    type: number;
    data: Buffer;
    bytesAfter: number;
  }

  export interface Segment {
    buffer: Buffer;
    getImage(
      drawable: number,
      x: number,
      y: number,
      width: number,
      height: number,
      planes: number,
      format: number,
      offset: number,
      done: Callback<unknown>,
    ): void;
  }

  export interface Extensions {
    xtest: {
      FakeInput(type: number, detail: number, delayMs: number, root: number, x: number, y: number): void;
    };
    shm: { ImageFormat: { ZPixmap: number }; createSegment(bytes: number, done: Callback<Segment>): void };
    damage: {
      ReportLevel: { RawRectangles: number };
      Create(id: number, drawable: number, level: number): void;
    };
    fixes: {
      SelectionEventMask: { SetSelectionOwner: number };
      SelectSelectionInput(window: number, selection: number, mask: number): void;
    };
    res: {
      ClientIdMask: { LocalClientPID: number };
      QueryClientIds(specs: { client: number; mask: number }[], done: Callback<{ value: number[] }[]>): void;
    };
  }

  export interface Client extends EventEmitter<{ event: [XEvent]; error: [Error] }> {
    require<Name extends keyof Extensions>(name: Name, done: Callback<Extensions[Name]>): void;
    sync(): Promise<void>;
    AllocID(): number;
    InternAtom(onlyIfExists: false, name: string, done: Callback<number>): void;
    ChangeWindowAttributes(window: number, values: { eventMask: number }): void;
    CreateWindow(
      id: number,
      parent: number,
      x: 0,
      y: 0,
      width: 1,
      height: 1,
      border: 0,
      depth: 0,
      kind: number,
    ): void;
    SetSelectionOwner(owner: number, selection: number): void;
    ChangeProperty(
      mode: 0,
      window: number,
      property: number,
      type: number,
      format: 8 | 32,
      data: Buffer | number[],
    ): void;
    ConvertSelection(requestor: number, selection: number, target: number, property: number): void;
    GetProperty(
      remove: 0,
      window: number,
      property: number,
      type: 0,
      offset: 0,
      words: number,
      done: Callback<Property>,
    ): void;
    SendClientMessage(to: number, about: number, type: number, format: 32, data: number[], mask?: 0): void;
    SendEvent(
      to: number,
      propagate: 0,
      mask: 0,
      event:
        | { name: "MappingNotify"; request: number; firstKeyCode: number; count: number }
        | { name: "UnmapNotify" | "MapNotify"; event: number; wid: number }
        | ({ name: "SelectionNotify" } & SelectionRequest),
    ): void;
    QueryPointer(window: number, done: Callback<{ rootX: number; rootY: number; keyMask: number }>): void;
    GetKeyboardMapping(first: number, count: number, done: Callback<number[][]>): void;
    ChangeKeyboardMapping(first: number, levels: number, keysyms: number[]): void;
  }

  export interface Connection {
    client: Client;
    screen: [{ root: number; pixel_width: number; pixel_height: number }];
  }

  const x11: {
    createClient(options: { display: string; bufferRequests: true }, done: Callback<Connection>): Client;
    eventMask: { SubstructureNotify: number };
  };
  export default x11;
}

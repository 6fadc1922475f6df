import { type Block, type Body, enabledMembers, type Message, toolsetOf } from "./body.js";

/** A call of the model's with the result that it got. */
export interface Result {
  /** The member or tool, whichever tool version was used: `left_click`, `bash`, `finish`. */
  name: string;
  input: Record<string, unknown>;
  text: string;
  isError: boolean;
  /** The result's image, in base64. */
  image: string | undefined;
}

/** A request as a script sees it. */
export interface View {
  /** The turn that is asked for, from 1. Each session and each `look` check is a conversation of its own. */
  turn: number;
  /** The text of the first message, which holds the goal. */
  opening: string;
  /** The results in the last message. */
  results: Result[];
  /** The results of every turn so far. */
  history: Result[][];
  /** The text of the last user message, results aside. */
  userText: string;
  /** The newest image that is not a zoom. */
  screenshot: Buffer | undefined;
  /** Whether the model can only look, as in a `look` check. */
  look: boolean;
  /** Whether the last message asks for `save_progress`. */
  wantsNotes: boolean;
  /** Whether the request allows only one call. */
  oneAtATime: boolean;
  /** The request's JSON as it came. */
  body: unknown;
  /** Aborted when the client leaves or the server closes. */
  signal: AbortSignal;
}

export function viewOf(body: Body, raw: unknown, signal: AbortSignal): View {
  const { messages, tool_choice: choice } = body;
  const history = messages.flatMap((message, index) =>
    message.role === "assistant" ? [resultsOf(message, messages[index + 1])] : [],
  );
  const userText = textOf(messages.findLast((message) => message.role === "user")?.content);
  return {
    turn: history.length + 1,
    opening: textOf(messages[0]?.content),
    results: history.at(-1) ?? [],
    history,
    userText,
    get screenshot() {
      const image = latestScreenshot(messages);
      return image === undefined ? undefined : Buffer.from(image, "base64");
    },
    look: isReadOnly(body),
    wantsNotes: userText.includes("save_progress"),
    oneAtATime: choice?.disable_parallel_tool_use === true,
    body: raw,
    signal,
  };
}

function textOf(blocks: Block[] = []): string {
  return blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

function imageOf(blocks: Block[]): string | undefined {
  return blocks.findLast((block) => block.type === "image")?.source.data;
}

function resultsOf(reply: Message | undefined, answer: Message | undefined): Result[] {
  const calls = reply?.content.filter((block) => block.type === "tool_use") ?? [];
  const results = answer?.content.filter((block) => block.type === "tool_result") ?? [];
  return calls.map(({ id, name, input }) => {
    const { content = [], is_error = false } = results.find((result) => result.tool_use_id === id) ?? {};
    const { action, ...rest } = input;
    const call =
      name === "computer" && typeof action === "string" ? { name: action, input: rest } : { name, input };
    return { ...call, text: textOf(content), isError: is_error, image: imageOf(content) };
  });
}

function latestScreenshot(messages: Message[]): string | undefined {
  return messages
    .flatMap((message, index) => [
      ...resultsOf(messages[index - 1], message).map(({ name, image }) =>
        name === "zoom" ? undefined : image,
      ),
      imageOf(message.content),
    ])
    .findLast((image) => image !== undefined);
}

function isReadOnly(body: Body): boolean {
  const toolset = toolsetOf(body);
  if (toolset) return enabledMembers(toolset).every((name) => name === "screenshot" || name === "zoom");
  // The older tool versions cannot switch members off. There, a conversation that acts is one that has `open`.
  const names = body.tools.flatMap((tool) => ("name" in tool ? [tool.name] : []));
  return names.includes("finish") && !names.includes("open");
}

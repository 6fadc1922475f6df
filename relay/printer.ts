import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Block, type Body, enabledMembers, type Tool } from "../demo/scripted-model/body.js";
import { TOOLSET } from "../demo/scripted-model/models.js";
import { hash } from "../demo/scripted-model/prompt.js";

/** Puts requests into words, and leaves out what the person has already seen. */
export class Printer {
  #system = "";
  #tools = "";

  constructor(private readonly images: string) {
    mkdirSync(images, { recursive: true });
  }

  /** A conversation that began before the relay did is new in a later turn too, and is printed whole. */
  print(body: Body, isNew: boolean): string {
    const { messages } = body;
    const from = isNew ? 0 : messages.findLastIndex(({ role }) => role === "assistant") + 1;
    const blocks = messages.flatMap(({ content }): Block[] => content);
    const names = new Map(blocks.flatMap((one) => (one.type === "tool_use" ? [[one.id, one.name]] : [])));
    const sections = messages.slice(from).flatMap(({ role, content }) =>
      content.flatMap((block, at) => {
        const words = this.#words(block, names);
        const isPlain = (one?: Block) => one?.type === "text" || one?.type === "image";
        return isPlain(block) && !isPlain(content[at - 1]) ? [`--- ${role} ---`, ...words] : words;
      }),
    );
    return [...(isNew ? this.#preamble(body) : []), ...sections].join("\n");
  }

  #preamble(body: Body): string[] {
    const system = body.system.map(({ text }) => text).join("\n");
    const tools = body.tools.map(describeTool).join("\n\n");
    const sections = [
      system === this.#system ? "--- system: unchanged ---" : `--- system ---\n${system}`,
      tools === this.#tools ? "--- tools: unchanged ---" : `--- tools ---\n${tools}`,
    ];
    this.#system = system;
    this.#tools = tools;
    return body.tool_choice?.disable_parallel_tool_use ? [...sections, "(One call a turn.)"] : sections;
  }

  #words(block: Block, names: Map<string, string>): string[] {
    switch (block.type) {
      case "text":
        return [block.text];
      case "thinking":
        return [];
      case "image": {
        const { data, media_type } = block.source;
        const file = join(this.images, `${hash(data).slice(0, 10)}.${media_type.replace("image/", "")}`);
        writeFileSync(file, data, "base64");
        return [`[image: ${file}]`];
      }
      case "tool_use":
        return [`--- call of ${block.name} ---`, JSON.stringify(block.input)];
      case "tool_result":
        return [
          `--- ${block.is_error ? "error" : "result"} of ${names.get(block.tool_use_id)} ---`,
          ...block.content.flatMap((inner) => this.#words(inner, names)),
        ];
    }
  }
}

function describeTool(tool: Tool): string {
  if (tool.type === TOOLSET) return `${tool.type}: ${enabledMembers(tool).join(", ")}`;
  if (!("input_schema" in tool)) return JSON.stringify(tool);
  return `${tool.name}: ${tool.description ?? ""}\ninput: ${JSON.stringify(tool.input_schema)}`;
}

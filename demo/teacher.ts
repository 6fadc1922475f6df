import { finish, inOrder, reply, type Script } from "./scripted-model/index.js";

/** Does on the first row what is asked of Claude, but has the routine ready where Claude would write it. */
export function teacher(routine: string): Script {
  const script = inOrder([
    reply("I'll see what the page offers.", { tool: "read_page", input: {} }),
    reply("I'll try a routine on this invoice, up to its save.", { tool: "try_routine", input: { routine } }),
    reply("The form matches the row, so the routine may save it.", {
      tool: "try_routine",
      input: { routine, save: true },
    }),
    finish("The invoice is saved, and the routine can enter the others."),
  ]);
  return (request) => {
    // A denial comes as an error too, and must not lead to a second try.
    const failed = request.results.find(({ isError }) => isError);
    return failed ? finish(`${failed.name} failed: ${failed.text}`, { success: false }) : script(request);
  };
}

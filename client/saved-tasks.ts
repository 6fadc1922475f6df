import { SavedTaskRecords } from "../store/saved-tasks.js";
import { InputError } from "../task/errors.js";
import { workName } from "../task/parse.js";
import type { Backend } from "./backend.js";
import type { SavedTasks } from "./client.js";
import { withRoutine } from "./routine-file.js";

export async function savedTasksOf(backend: Backend): Promise<SavedTasks> {
  const records = new SavedTaskRecords(await backend.bucket());
  return {
    all: () => records.all(),
    get: (name) => records.get(name),
    async save(task) {
      const { name, files, ...spec } = withRoutine(task).spec;
      if (name === undefined) throw new InputError('The task needs a "name", under which it is saved.');
      await records.put({ ...spec, name, files: files.map(workName) });
    },
    remove: (name) => records.remove(name),
  };
}

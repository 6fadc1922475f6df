import { printRoutine } from "../routines/print.js";
import { uncheckedColumns } from "../routines/review.js";
import { InputError } from "../task/errors.js";
import { routineOf, type TaskFile } from "../task/spec.js";
import { appOf, fillSpec } from "../task/template.js";
import type { Backend } from "./backend.js";
import type { TaskRecords } from "./client.js";
import { withRoutine } from "./routine-file.js";

export async function recordsOf(backend: Backend, task: TaskFile): Promise<TaskRecords> {
  const { spec } = withRoutine(task);
  if (spec.name === undefined) throw new InputError('The task needs a "name", under which all this is kept.');
  const records = (await backend.store(spec.name)).routines(spec.name, appOf(fillSpec(spec)));
  return {
    async routine() {
      const own = routineOf(spec);
      const { routine, stage } = own ? { routine: own, stage: "own" } : ((await records.latest()) ?? {});
      return (
        routine && { routine, yaml: printRoutine(routine), isDraft: stage === "draft" || stage === "finds" }
      );
    },
    async versions() {
      const versions = routineOf(spec) ? [] : await records.history();
      return versions.map(({ routine, at, task }) => ({ routine, at, task }));
    },
    async unchecked() {
      return uncheckedColumns({ ...spec, routine: routineOf(spec) ?? (await records.latest())?.routine });
    },
    forgetRoutine: () => records.forget(),
    allowed: () => records.allowed(),
    async withdraw(id) {
      if ((await records.withdraw([id])).length === 0)
        throw new InputError(`Nothing with the id ${id} is always allowed for ${spec.name}.`);
    },
  };
}

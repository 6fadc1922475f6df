import type { Catalog } from "../conversation/catalog.js";
import { review } from "../routines/review.js";
import { describeLeftOut } from "../tables/body.js";
import { requirementsOf, type Wanted } from "../tables/columns.js";
import { outlineOf } from "../tables/outline.js";
import { problemsOf } from "../tables/problems.js";
import type { TableOptions } from "../task/batch.js";
import { InputError } from "../task/errors.js";
import type { TaskFile } from "../task/spec.js";
import type { TablePreview } from "./client.js";
import { preflightBatch } from "./preflight.js";
import { withRoutine } from "./routine-file.js";

const ROWS_SHOWN = 5;

export async function previewTable(
  task: TaskFile,
  path: string,
  options: TableOptions,
  catalog: Catalog,
): Promise<TablePreview> {
  // The check below reports whatever keeps the columns from being read.
  const columns = await outlineOf(path, wantedIfValid(task, options), options).catch(ignoreInputError);
  try {
    const { rows, leftOut } = await preflightBatch(task, path, options, catalog);
    const first = rows.slice(0, ROWS_SHOWN).map(({ row, values, lines }) => ({ row, values, lines }));
    return {
      columns: columns ?? [],
      problems: [],
      total: rows.length,
      first,
      leftOut: describeLeftOut(leftOut),
    };
  } catch (error) {
    return { columns: columns ?? [], problems: problemsOf(error), total: 0, first: [], leftOut: [] };
  }
}

function wantedIfValid(task: TaskFile, options: TableOptions): Wanted | undefined {
  try {
    const { spec } = withRoutine(task);
    return requirementsOf(spec, options, review(spec));
  } catch (error) {
    return ignoreInputError(error);
  }
}

function ignoreInputError(error: unknown): undefined {
  if (error instanceof InputError) return undefined;
  throw error;
}

import { useState } from "preact/hooks";
import { endedRows, type Row } from "../../task/batch.js";
import { hasEnded, type State, type Tally } from "../../task/status.js";
import { dollars, harmless } from "../../task/text.js";
import type { RowsPage } from "../rows.js";
import { addressOf, queryOf, taskPath, usePolled } from "./api.js";
import { Alert, Badge, Loading, Notice } from "./frame.js";
import { Filter, Pager } from "./paging.js";

const REFRESH_MS = 1000;

/** How many rows are in each state. One that was terminated has not counted those that it never reached. */
function countsOf(tally: Tally, state: State): Record<string, number> {
  const counts: Record<string, number> = { "": tally.total, ...tally.ended };
  const add = (name: string, rows: number) => (counts[name] = (counts[name] ?? 0) + rows);
  for (const row of tally.active) add(hasEnded(state) ? "unknown" : row.state, 1);
  add(hasEnded(state) ? "cancelled" : "pending", tally.total - endedRows(tally) - tally.active.length);
  return counts;
}

export function Rows({ path, tally, state }: { path: string; tally: Tally; state: State }) {
  const [chosen, choose] = useState("");
  /** The offset of each page after the first, up to the one shown. */
  const [offsets, setOffsets] = useState<number[]>([]);
  const query = queryOf({ state: chosen, offset: offsets.at(-1) });
  // Rows cost requests to the store, and change only when the tally does.
  const version = JSON.stringify([state, tally.ended, tally.active]);
  const { value, error } = usePolled<RowsPage>(`${path}/rows${query}`, REFRESH_MS, version);
  const counts = countsOf(tally, state);
  const next = value?.next;
  return (
    <>
      <div class="filters">
        <Filter
          choices={Object.keys(counts).filter((name) => name && (counts[name] || name === chosen))}
          chosen={chosen}
          counts={counts}
          onChoose={(name) => {
            choose(name);
            setOffsets([]);
          }}
        />
        <a class="button" href={addressOf(`${path}/results.csv`)} download="">
          Download results.csv
        </a>
      </div>
      <Alert text={error} />
      {value ? <Table {...value} /> : !error && <Loading />}
      <Pager
        page={offsets.length}
        onBack={() => setOffsets(offsets.slice(0, -1))}
        onNext={next ? () => setOffsets([...offsets, next]) : undefined}
      />
    </>
  );
}

/** No cell is cut, since a person approves what they see here. */
function Table({ rows, next }: RowsPage) {
  if (!rows[0]) return <Notice title={next ? "No such row in this part of the table" : "No such row"} />;
  const columns = Object.keys(rows[0].values);
  return (
    <div class="card sheet">
      <table aria-label="Rows">
        <thead>
          <tr>
            <th class="number">Row</th>
            <th>State</th>
            {columns.map((name) => (
              <th key={name}>{harmless(name)}</th>
            ))}
            <th>By</th>
            <th class="number">Cost</th>
            <th>Note</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <Line key={row.row} row={row} columns={columns} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Line({
  row: { row, state, values, by, usd, reason, task },
  columns,
}: {
  row: Row;
  columns: string[];
}) {
  return (
    <tr>
      <td class="number" data-name="Row">
        {task ? <a href={`/${taskPath(task)}`}>{row}</a> : row}
      </td>
      <td data-name="State">
        <Badge state={state} />
      </td>
      {columns.map((name) => (
        <td key={name} class="cell" data-name={harmless(name)}>
          {harmless(values[name] ?? "")}
        </td>
      ))}
      <td class="muted" data-name="By">
        {by}
      </td>
      <td class="number" data-name="Cost">
        {by && dollars(usd)}
      </td>
      <td class="note muted" data-name="Note">
        {reason && harmless(reason)}
      </td>
    </tr>
  );
}

import { useEffect, useState } from "preact/hooks";
import type { Listed } from "../../client/client.js";
import { endedRows } from "../../task/batch.js";
import { State } from "../../task/status.js";
import { count, dollars, escapeControls } from "../../task/text.js";
import { queryOf, taskPath, usePolled } from "./api.js";
import { age, moment } from "./format.js";
import { Alert, Badge, Loading, Notice, useTitle } from "./frame.js";
import { Filter, Pager } from "./paging.js";

const REFRESH_MS = 2000;

export function ListPage({ query }: { query: URLSearchParams }) {
  const [filter, setFilter] = useState({
    state: query.get("state") ?? "",
    prefix: query.get("prefix") ?? "",
  });
  /** The token of each page after the first, up to the one shown. */
  const [pages, setPages] = useState<string[]>([]);
  const path = `tasks${queryOf({ ...filter, page: pages.at(-1) })}`;
  const { value, error } = usePolled<{ tasks: Listed[]; next?: string }>(path, REFRESH_MS);
  const next = value?.next;
  useTitle("Tasks");
  useEffect(() => history.replaceState(null, "", `/${queryOf(filter)}`), [filter]);

  function narrow(change: Partial<typeof filter>): void {
    setFilter({ ...filter, ...change });
    setPages([]);
  }

  return (
    <>
      <h1>Tasks</h1>
      <div class="filters">
        <Filter choices={State.options} chosen={filter.state} onChoose={(state) => narrow({ state })} />
        <input
          type="search"
          aria-label="Id begins with"
          placeholder="Id begins with…"
          value={filter.prefix}
          onInput={({ currentTarget }) => narrow({ prefix: currentTarget.value.trim() })}
        />
      </div>
      <Alert text={error} />
      {value ? <Tasks tasks={value.tasks} filtered={path !== "tasks"} /> : !error && <Loading />}
      <Pager
        page={pages.length}
        onBack={() => setPages(pages.slice(0, -1))}
        onNext={next ? () => setPages([...pages, next]) : undefined}
      />
    </>
  );
}

function Tasks({ tasks, filtered }: { tasks: Listed[]; filtered: boolean }) {
  if (tasks.length === 0 && filtered) return <Notice title="No task matches" />;
  if (tasks.length === 0) {
    return (
      <Notice title="No tasks yet">
        <p>
          <a href="/new">Start one here</a>, or run <code>deskhand demo</code> to see an example.
        </p>
      </Notice>
    );
  }
  return (
    <ul class="card rows" aria-label="Tasks">
      {tasks.map(({ id, state, goal, pending, usd, started, batch }) => (
        <li key={id}>
          <a href={`/${taskPath(id)}`} class={state}>
            <Badge state={state} />
            <span class="what">
              <strong>{escapeControls(goal) || id}</strong>
              <small>
                <span class="mono">{id}</span>
                {batch && ` · ${endedRows(batch)} of ${count(batch.total, "row")}`}
              </small>
              {pending && <small class="need">{escapeControls(pending.text)}</small>}
            </span>
            <span class="number">{dollars(usd)}</span>
            <time class="number muted" dateTime={started} title={moment(started)}>
              {age(started)}
            </time>
          </a>
        </li>
      ))}
    </ul>
  );
}

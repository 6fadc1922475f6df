import { Fragment } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { filePath } from "../../task/audit.js";
import type { Entry } from "../../task/log.js";
import type { Status, Usage } from "../../task/status.js";
import { dollars, duration, escapeControls } from "../../task/text.js";
import { compact, size } from "./format.js";
import { Words } from "./frame.js";
import { Source } from "./source.js";
import { PHASES, timeSpent } from "./time-spent.js";

export function Pairs({ pairs }: { pairs: (readonly [name: string, value: string])[] }) {
  return (
    <dl class="pairs">
      {pairs.map(([name, value], index) => (
        <Fragment key={index}>
          <dt>{escapeControls(name)}</dt>
          <dd>{escapeControls(value)}</dd>
        </Fragment>
      ))}
    </dl>
  );
}

export function Cost({ usage: { input, output, cacheRead, cacheWrite, usd } }: { usage: Usage }) {
  const prompt = input + cacheRead + cacheWrite;
  return (
    <section class="card fact" aria-label="Cost">
      <h2>Cost</h2>
      <p class="figure">{dollars(usd)}</p>
      <Pairs
        pairs={[
          ["Tokens in", compact(prompt)],
          ["From the cache", prompt > 0 ? `${Math.round((100 * cacheRead) / prompt)}%` : "–"],
          ["Tokens out", compact(output)],
        ]}
      />
    </section>
  );
}

/** Shares of a whole as one bar. Each name is also a class, which gives its colour. */
export function Shares({ shares }: { shares: (readonly [name: string, amount: number])[] }) {
  return (
    <div class="shares" aria-hidden="true">
      {shares.map(
        ([name, amount]) => amount > 0 && <i key={name} class={name} style={{ flexGrow: String(amount) }} />,
      )}
    </div>
  );
}

export function Time({ entries }: { entries: Entry[] }) {
  const spent = useMemo(() => timeSpent(entries), [entries]);
  return (
    <section class="card fact" aria-label="Time">
      <h2>Time</h2>
      <p class="figure">{duration(PHASES.reduce((sum, phase) => sum + spent[phase], 0))}</p>
      <Shares shares={PHASES.map((phase) => [phase, spent[phase]])} />
      <ul class="legend">
        {PHASES.map((phase) => (
          <li key={phase} class={phase}>
            {phase} <b>{spent[phase] > 0 ? duration(spent[phase]) : "–"}</b>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function Checks({ status: { checks, output } }: { status: Status }) {
  return (
    <section class="card fact" aria-label="Checks">
      <h2>Checks</h2>
      {checks.length === 0 && <p class="muted">None has run.</p>}
      <ul class="checks">
        {checks.map(({ passed, detail }, index) => (
          <li key={index} class={passed ? "good" : "bad"}>
            <b aria-label={passed ? "Passed" : "Not passed"}>{passed ? "✓" : "✗"}</b>
            <Words text={detail} />
          </li>
        ))}
      </ul>
      {output !== null && (
        <>
          <h2>Output</h2>
          <pre>{escapeControls(JSON.stringify(output, null, 2))}</pre>
        </>
      )}
    </section>
  );
}

/** The task's output files or, while it runs, the last checkpoint of ~/work. */
export function Files({ entries }: { entries: Entry[] }) {
  const source = useContext(Source);
  const latest = useMemo(() => entries.findLast(({ event }) => "files" in event)?.event, [entries]);
  const files = latest && "files" in latest ? latest.files : [];
  return (
    <section class="card fact" aria-label="Files">
      <h2>Files</h2>
      {files.length === 0 && (
        <p class="muted">{latest?.kind === "end" ? "None was made or changed." : "None so far."}</p>
      )}
      <ul class="files">
        {latest &&
          files.map((file) => (
            <li key={file.path} class="spread">
              {source.download ? (
                <a href={source.download(file)} download="">
                  {escapeControls(file.path)}
                </a>
              ) : (
                <code>
                  {escapeControls(latest.kind === "checkpoint" ? file.path : filePath(latest.kind, file))}
                </code>
              )}
              <span class="number muted">{size(file.bytes)}</span>
            </li>
          ))}
      </ul>
    </section>
  );
}

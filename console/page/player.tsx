import { useContext, useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { Blank, Screen } from "./screen.js";
import { Source } from "./source.js";
import { StepDetail } from "./step-detail.js";
import type { TimelineItem } from "./steps.js";

/** Long enough to take in a screen and its marks. */
const PLAY_MS = 900;

const MOVES: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

interface Props {
  steps: TimelineItem[];
  current: TimelineItem;
  onSelect: (step: TimelineItem) => void;
}

/** One step of the recording at a time: its screen, the means to move on, and what was said and done. */
export function Player({ steps, current, onSelect }: Props) {
  const source = useContext(Source);
  const [playing, setPlaying] = useState(false);
  const [afterwards, setAfterwards] = useState(false);
  const index = steps.indexOf(current);
  const next = steps[index + 1];
  const go = (to: number) => steps[to] && onSelect(steps[to]);

  useLayoutEffect(() => {
    function onKey({ key, target, altKey, metaKey }: KeyboardEvent): void {
      const typing = target instanceof Element && target.closest("input, textarea");
      if (MOVES[key] && !typing && !altKey && !metaKey) go(index + MOVES[key]);
    }
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  useEffect(() => {
    if (!next) setPlaying(false);
    if (!playing || !next) return undefined;
    if (next.screen) new Image().src = source.image(next.screen);
    const timer = setTimeout(() => onSelect(next), PLAY_MS);
    return () => clearTimeout(timer);
  }, [playing, next?.key]);

  function play(): void {
    if (!next) go(0);
    setPlaying(!playing);
  }

  const after = afterwards ? current.after : undefined;
  const image = after ?? current.screen;
  return (
    <>
      {image ? (
        <Screen image={image} calls={after ? [] : current.calls.map(({ call }) => call)} />
      ) : (
        <Blank>No screenshot at this step</Blank>
      )}
      <div class="transport">
        <Key
          label="Previous step"
          shape="M15 5l-7 7 7 7"
          disabled={index === 0}
          onClick={() => go(index - 1)}
        />
        <Key
          label={playing ? "Stop playing" : "Play"}
          shape={playing ? "M8 5v14M16 5v14" : "M7 5v14l12-7z"}
          onClick={play}
        />
        <Key label="Next step" shape="M9 5l7 7-7 7" disabled={!next} onClick={() => go(index + 1)} />
        <div class="scrubber">
          <Ticks steps={steps} />
          <input
            type="range"
            aria-label="Position"
            max={steps.length - 1}
            value={index}
            onInput={({ currentTarget }) => go(currentTarget.valueAsNumber)}
          />
        </div>
        <div class="switch" role="group" aria-label="Screen">
          <button aria-pressed={!after} disabled={!current.after} onClick={() => setAfterwards(false)}>
            Before
          </button>
          <button
            aria-pressed={after !== undefined}
            disabled={!current.after}
            onClick={() => setAfterwards(true)}
          >
            After
          </button>
        </div>
      </div>
      <StepDetail step={current} />
    </>
  );
}

function Key({
  label,
  shape,
  ...button
}: {
  label: string;
  shape: string;
  disabled?: boolean;
  onClick: () => void;
}) {
  return (
    <button class="key" aria-label={label} title={label} {...button}>
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d={shape} />
      </svg>
    </button>
  );
}

/** Shows along the whole task where something other than a plain turn happened. */
function Ticks({ steps }: { steps: TimelineItem[] }) {
  return useMemo(
    () => (
      <svg aria-hidden="true">
        {steps.map(({ key, tone }, index) => {
          const x = `${(100 * index) / Math.max(1, steps.length - 1)}%`;
          return tone === "plain" ? null : <line key={key} class={tone} x1={x} x2={x} y1="0" y2="100%" />;
        })}
      </svg>
    ),
    [steps],
  );
}

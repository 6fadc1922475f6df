interface FilterProps {
  choices: readonly string[];
  /** The chosen filter, or an empty string for no filter. */
  chosen: string;
  counts?: Record<string, number>;
  onChoose: (choice: string) => void;
}

export function Filter({ choices, chosen, counts, onChoose }: FilterProps) {
  return (
    <div class="switch states" role="group" aria-label="State">
      {["", ...choices].map((choice) => (
        <button key={choice} aria-pressed={choice === chosen} onClick={() => onChoose(choice)}>
          {choice || "all"} {counts && <small>{counts[choice]}</small>}
        </button>
      ))}
    </div>
  );
}

export function Pager({ page, onBack, onNext }: { page: number; onBack: () => void; onNext?: () => void }) {
  if (page === 0 && !onNext) return null;
  return (
    <nav class="pager" aria-label="Pages">
      <button disabled={page === 0} onClick={onBack}>
        Previous
      </button>
      <span class="muted">Page {page + 1}</span>
      <button disabled={!onNext} onClick={onNext}>
        Next
      </button>
    </nav>
  );
}

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { escapeControls } from "../../task/text.js";

export function Frame({
  home,
  links,
  children,
}: {
  home?: string;
  links?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <>
      <header class="bar">
        <a class="brand" href={home}>
          <svg viewBox="0 0 24 24" aria-hidden="true">
            <rect width="24" height="24" rx="6" />
            <path d="M8 5.5v12l3.4-3.1h5.4z" />
          </svg>
          Deskhand
        </a>
        <nav aria-label="Console">{links}</nav>
      </header>
      <main>{children}</main>
    </>
  );
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Deskhand`;
  }, [title]);
}

/** A placeholder for content that is missing or still loading. */
export function Notice({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="card notice">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="card loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

export function Alert({ text }: { text?: string }) {
  if (!text) return null;
  return (
    <p class="banner bad" role="alert">
      {escapeControls(text)}
    </p>
  );
}

/** Shows untrusted text, with its control and direction characters spelt out. */
export function Words({ text }: { text: string }) {
  return <p class="words">{escapeControls(text)}</p>;
}

export function Badge({ state }: { state: string }) {
  return <span class={`badge ${state}`}>{state}</span>;
}

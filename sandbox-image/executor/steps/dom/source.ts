/**
 * An expression that calls `main` in a page with these other functions. Since each is sent as text, this is
 * the only way in which one of them can use another.
 */
export function sourceOfCall<Parts extends Record<string, (...args: never[]) => unknown>>(
  main: (parts: Parts) => unknown,
  parts: Parts,
): string {
  const fields = Object.entries(parts).map(([name, part]) => `${name}: ${String(part)}`);
  return `(${String(main)})({ ${fields.join(", ")} })`;
}

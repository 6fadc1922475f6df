export interface Alerts {
  /** What the page shows as errors. */
  errors: string[];
  hasPassword: boolean;
}

/** `wording` is the source of a pattern for the text of an error. */
export function readAlerts(wording: string): Alerts {
  const NAMED_AS_ERROR =
    "[class*=error i], [id*=error i], [class*=danger i], [class*=invalid i], [class*=err_ i], [class*=warning i]";
  const ANNOUNCED = "[role=alert], [role=alertdialog], [role=status], [role=dialog], dialog";
  const SUCCESS = "[class*=success i]";
  const allIn = (root: ParentNode): Element[] =>
    [...root.querySelectorAll("*")].flatMap((one) =>
      one.shadowRoot ? [one, ...allIn(one.shadowRoot)] : one,
    );
  const visible = (selector: string) =>
    all.filter((one) => one.matches(selector) && one.checkVisibility({ visibilityProperty: true }));
  const all = allIn(document);

  const isRed = (colour: string) => {
    const [red = 0, green = 0, blue = 0, alpha = 1] = colour.match(/[\d.]+/g)?.map(Number) ?? [];
    return alpha > 0 && red > 110 && red > green * 1.8 && red > blue * 1.5;
  };
  // An alert may also report success and quote a record, whose text could contain the word "error".
  const isError = (one: HTMLElement) =>
    one.matches(NAMED_AS_ERROR) ||
    (!one.matches(SUCCESS) && !one.querySelector(SUCCESS) && new RegExp(wording, "i").test(one.innerText)) ||
    [getComputedStyle(one).color, getComputedStyle(one).backgroundColor].some(isRed);
  const messages = visible(
    `:is(${NAMED_AS_ERROR}, ${ANNOUNCED}):not(html, body, button, a, input, label, tr, td)`,
  )
    .filter((one) => one instanceof HTMLElement)
    .filter((one) => one.innerText.length < 1000 && isError(one))
    .map(({ innerText }) => innerText.replace(/\s+/g, " ").trim());
  const invalid = visible(":user-invalid").flatMap((one) =>
    one instanceof HTMLInputElement || one instanceof HTMLSelectElement || one instanceof HTMLTextAreaElement
      ? `${one.labels?.[0]?.innerText ?? one.name}: ${one.validationMessage}`
      : [],
  );
  return {
    errors: [...messages, ...invalid].filter(Boolean),
    hasPassword: visible("input[type=password]").length > 0,
  };
}

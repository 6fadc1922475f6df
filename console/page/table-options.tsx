import { useState } from "preact/hooks";
import { LABELS } from "../wording.js";
import { Field, Tick } from "./fields.js";

export const OPTIONS = {
  inputs: "",
  sheet: "",
  encoding: "",
  parallel: "",
  usd: "",
  redo: "",
  retryFailed: false,
  allowTwins: false,
};

export function Options(form: { values: typeof OPTIONS; change: (values: Partial<typeof OPTIONS>) => void }) {
  const { values, change } = form;
  // The section starts open if any option is set, so that no hidden option is sent.
  const [isOpen] = useState(Object.values(values).some(Boolean));
  return (
    <details open={isOpen}>
      <summary>More options</summary>
      <div class="form">
        <Field
          {...form}
          name="inputs"
          hint="Values that all rows share, one a line"
          rows={2}
          example="year=2027"
          isCode
        />
        <div class="side-by-side">
          <Field {...form} name="sheet" />
          <Field {...form} name="encoding" example="utf-8" />
          <Field {...form} name="parallel" example="1" />
          <Field {...form} name="usd" />
        </div>
        <Field
          {...form}
          name="redo"
          hint="Their keys, one a line. They run even if they are done"
          rows={2}
          isCode
        />
        <Tick
          label={LABELS.retryFailed}
          checked={values.retryFailed}
          onTick={(retryFailed) => change({ retryFailed })}
        />
        <Tick
          label={LABELS.allowTwins}
          checked={values.allowTwins}
          onTick={(allowTwins) => change({ allowTwins })}
        />
      </div>
    </details>
  );
}

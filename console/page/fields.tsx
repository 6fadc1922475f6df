import { LABELS } from "../wording.js";

interface FieldProps<Name extends string> {
  name: Name;
  values: Record<NoInfer<Name>, string>;
  change: (values: Record<string, string>) => void;
  hint?: string;
  example?: string;
  /** Makes the field a text area of this height. */
  rows?: number;
  isCode?: boolean;
  required?: boolean;
}

export function Field<Name extends keyof typeof LABELS>(props: FieldProps<Name>) {
  const { name, values, change, hint, example, rows, isCode, required } = props;
  const shared = {
    value: values[name],
    placeholder: example,
    required,
    class: isCode ? "mono" : undefined,
    spellcheck: name === "goal",
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      change({ [name]: currentTarget.value }),
  };
  return (
    <label>
      {LABELS[name]} {hint && <small>{hint}</small>}
      {rows ? <textarea rows={rows} {...shared} /> : <input {...shared} />}
    </label>
  );
}

export function Tick({
  label,
  checked,
  onTick,
}: {
  label: string;
  checked: boolean;
  onTick: (checked: boolean) => void;
}) {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        onChange={({ currentTarget }) => onTick(currentTarget.checked)}
      />
      {label}
    </label>
  );
}

export function SourceSwitch({
  fromFile,
  other,
  change,
}: {
  fromFile: boolean;
  other: string;
  change: (values: { fromFile: boolean }) => void;
}) {
  return (
    <div class="switch">
      <button type="button" aria-pressed={!fromFile} onClick={() => change({ fromFile: false })}>
        {other}
      </button>
      <button type="button" aria-pressed={fromFile} onClick={() => change({ fromFile: true })}>
        From a task file
      </button>
    </div>
  );
}

interface Reach {
  open: string;
  allow: string;
  hold: boolean;
}

/** The fields for a task's address, allowed hosts and approval. */
export function ReachFields({ values, change }: { values: Reach; change: (values: Partial<Reach>) => void }) {
  const form = { values, change };
  return (
    <>
      <Field
        {...form}
        name="open"
        hint="A URL, or the name of an attached file"
        example="https://erp.example.com/new"
      />
      <Field
        {...form}
        name="allow"
        hint="The desktop reaches nothing else"
        example="login.example.com, *.example.net"
      />
      <Tick
        label="Hold each request that writes until a person approves it"
        checked={values.hold}
        onTick={(hold) => change({ hold })}
      />
    </>
  );
}

const EXAMPLE = `name: enter-invoice
goal: Enter invoice {{number}} and save it.
open: https://erp.example.com/new
approve:
  requests: writes`;

interface Written {
  taskFile: string;
}

export function TaskFileFields({
  values,
  change,
}: {
  values: Written;
  change: (values: Partial<Written>) => void;
}) {
  async function load(input: HTMLInputElement): Promise<void> {
    const [file] = input.files ?? [];
    // Otherwise the browser fires no event when the same file is picked again.
    input.value = "";
    if (file) change({ taskFile: await file.text() });
  }
  return (
    <>
      <Field
        values={values}
        change={change}
        name="taskFile"
        hint="YAML or JSON"
        rows={12}
        example={EXAMPLE}
        isCode
        required
      />
      <label class="button picker">
        Load one from disk
        <input
          type="file"
          accept=".yaml,.yml,.json"
          onChange={({ currentTarget }) => void load(currentTarget)}
        />
      </label>
    </>
  );
}

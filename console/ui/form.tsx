import type { ComponentChildren, TargetedSubmitEvent, VNode } from 'preact';
import { useId } from 'preact/hooks';

interface LabelledProps {
  label: string;
  hint?: ComponentChildren;
  /** Gets the attributes that tie the control to its label and hint. */
  children(control: { id: string; 'aria-describedby'?: string }): ComponentChildren;
}

export function Labelled({ label, hint, children }: LabelledProps): VNode {
  const id = useId();
  return (
    <div class="labelled">
      <label for={id}>{label}</label>
      {children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface FilterProps {
  label: string;
  value: string | undefined;
  /** Each is a value, or a value and its label. */
  options: readonly (string | readonly [string, string])[];
  /** The label of no choice. Without it, one must be made. */
  any?: string;
  onChange(value: string): void;
}

/** A choice in a list's toolbar. It also shows a value from the address that is not among its options. */
export function Filter({ label, value = '', options, any, onChange }: FilterProps): VNode {
  const labels = new Map(options.map((option) => (typeof option === 'string' ? [option, option] : option)));
  if (value && !labels.has(value)) labels.set(value, value);
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {any && <option value="">{any}</option>}
      {[...labels].map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export type Submitted = TargetedSubmitEvent<HTMLFormElement>;

/** Keeps a form from loading a page, and gives its values. */
export function valuesOf(event: Submitted): FormData {
  event.preventDefault();
  return new FormData(event.currentTarget);
}

export function textOf(values: FormData, name: string): string {
  return String(values.get(name) ?? '').trim();
}

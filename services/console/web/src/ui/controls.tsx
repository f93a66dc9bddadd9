import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

import { Icon } from "./icon";

export function Tabs<T extends string>(props: { options: [T, string][]; value: T; onChange: (value: T) => void }) {
  return (
    <div class="tabs" role="tablist">
      {props.options.map(([value, label]) => (
        <button type="button" role="tab" aria-selected={value === props.value} onClick={() => props.onChange(value)}>
          {label}
        </button>
      ))}
    </div>
  );
}

interface SelectProps<T> {
  label: string;
  options: readonly T[];
  value: T;
  onChange: (value: T) => void;
  /** What the empty option is called. */
  any?: string;
}

export function Select<T extends string>({ label, options, value, onChange, any }: SelectProps<T>) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as T)}>
      {any && <option value="">{any}</option>}
      {options.map((option) => (
        <option value={option}>{option}</option>
      ))}
    </select>
  );
}

/** Reports its text once typing pauses. */
export function Search(props: { label: string; value: string; onChange: (value: string) => void }) {
  const [text, setText] = useState(props.value);
  useEffect(() => setText((text) => (text.trim() === props.value ? text : props.value)), [props.value]);
  useEffect(() => {
    const timer = setTimeout(() => text.trim() !== props.value && props.onChange(text.trim()), 200);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <input
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

export function Form({ onSubmit, children }: { onSubmit: () => void; children: ComponentChildren }) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}

export function CloseButton({ onClick, label = "Close" }: { onClick: () => void; label?: string }) {
  return (
    <button type="button" class="quiet" aria-label={label} onClick={onClick}>
      <Icon name="close" />
    </button>
  );
}

/** A button that asks once more, in place, before it acts. */
export function Confirm(props: {
  question: string;
  disabled?: boolean;
  primary?: boolean;
  onConfirm: () => void;
  children: ComponentChildren;
}) {
  const [asking, setAsking] = useState(false);
  useEffect(() => setAsking(false), [props.question]);
  if (!asking) {
    return (
      <button
        type="button"
        class={props.primary ? "primary" : ""}
        disabled={props.disabled}
        onClick={() => setAsking(true)}
      >
        {props.children}
      </button>
    );
  }
  const confirm = (): void => {
    setAsking(false);
    props.onConfirm();
  };
  return (
    <span class="row">
      {props.question}
      <button type="button" class="primary" onClick={confirm}>
        Confirm
      </button>
      <button type="button" onClick={() => setAsking(false)}>
        Cancel
      </button>
    </span>
  );
}

import type { ComponentChildren } from "preact";

import { sentence } from "../lib/format";
import { Icon, type IconName } from "./icon";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

interface Parent {
  children?: ComponentChildren;
}

export function Header({ title, about, children }: Parent & { title: string; about: ComponentChildren }) {
  return (
    <header class="page">
      <div>
        <h1>{title}</h1>
        <p>{about}</p>
      </div>
      <div class="row">{children}</div>
    </header>
  );
}

export function Card(props: Parent & { title?: string; about?: string; tools?: ComponentChildren }) {
  return (
    <section class="card" aria-label={props.title}>
      {props.title !== undefined && (
        <header>
          <h2>
            {props.title} <small>{props.about}</small>
          </h2>
          <div class="row">{props.tools}</div>
        </header>
      )}
      {props.children}
    </section>
  );
}

export function Badge({ tone = "plain", children }: Parent & { tone?: Tone }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Notice({ tone, children }: Parent & { tone: Tone }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Problem({ error }: { error?: Error }) {
  return error ? <Notice tone="bad">{sentence(error.message)}</Notice> : null;
}

export function Empty({ icon, title, children }: Parent & { icon: IconName; title: string }) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function Loading({ children }: Parent) {
  return (
    <div class="loading" role="status">
      <span class="spinner" /> {children ?? "Loading…"}
    </div>
  );
}

export function Stat(props: { label: string; value: string; unit?: string; note: string; tone?: Tone }) {
  return (
    <div class="card stat">
      <span>{props.label}</span>
      <strong class={props.tone}>
        {props.value} <small>{props.unit}</small>
      </strong>
      <span class="faint">{props.note}</span>
    </div>
  );
}

/** A heading that starts with `#` is that of a column of numbers. */
export function Table({ headings, fixed, children }: Parent & { headings: string[]; fixed?: string }) {
  return (
    <div class="scroll">
      <table class={fixed && `fixed ${fixed}`}>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th class={heading.startsWith("#") ? "number" : undefined}>{heading.replace(/^#/, "")}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** A row that opens something, by mouse or by keyboard. */
export function PickableRow({ picked, onPick, children }: Parent & { picked: boolean; onPick: () => void }) {
  return (
    <tr
      class="pickable"
      tabIndex={0}
      aria-selected={picked}
      onClick={onPick}
      onKeyDown={(event) => event.key === "Enter" && onPick()}
    >
      {children}
    </tr>
  );
}

export function Bar({ share, colour }: { share: number; colour: string }) {
  return <span class="bar" style={{ width: `${100 * Math.max(0, share || 0)}%`, background: colour }} />;
}

import { useState } from "preact/hooks";

import { call, mayEdit, withQuery } from "../lib/api";
import { parseExactly } from "../lib/json";
import { useAction } from "../lib/poll";
import { link } from "../lib/route";
import type { Definition, Outcome, Priority, State } from "../lib/types";
import { Card, Notice, Problem } from "../ui/basics";
import { Confirm, Field, Form, Select } from "../ui/controls";

const STATES: Record<State, string> = {
  draft: "Violations are only annotated.",
  active: "Checked. Breaking changes need force.",
  deprecated: "Still checked, and on its way out.",
  retired: "Every such event is a violation.",
};

const PRIORITIES: Record<Priority, string> = {
  low: "The traffic policy may delay or sample it.",
  normal: "Under pressure, waits before core does.",
  core: "The last to be asked to wait.",
};

type Draft = Definition & { schema: string };
type Method = "PUT" | "DELETE";

function parseSchema(text: string): unknown {
  try {
    return text.trim() ? parseExactly(text) : null;
  } catch (error) {
    throw new Error(`The schema is not JSON: ${(error as Error).message}`, { cause: error });
  }
}

function Fields({ draft, named, edit }: { draft: Draft; named: boolean; edit: (change: Partial<Draft>) => void }) {
  const bound = (key: "name" | "owner" | "description" | "schema") => ({
    value: draft[key],
    onInput: (event: { currentTarget: { value: string } }) => edit({ [key]: event.currentTarget.value }),
  });
  return (
    <fieldset disabled={!mayEdit()}>
      {!named && (
        <Field label="Name">
          <input required placeholder="Order Completed" {...bound("name")} />
        </Field>
      )}
      <Field label="Description">
        <input placeholder="When it is sent, and what it means" {...bound("description")} />
      </Field>
      <div class="thirds">
        <Field label="Owner">
          <input placeholder="A team or a person" {...bound("owner")} />
        </Field>
        <Field label="State" hint={STATES[draft.state]}>
          <Select
            label="State"
            options={Object.keys(STATES) as State[]}
            value={draft.state}
            onChange={(state) => edit({ state })}
          />
        </Field>
        <Field label="Priority" hint={PRIORITIES[draft.priority]}>
          <Select
            label="Priority"
            options={Object.keys(PRIORITIES) as Priority[]}
            value={draft.priority}
            onChange={(priority) => edit({ priority })}
          />
        </Field>
      </div>
      <Field label="Schema" hint="JSON Schema for the event's properties, or its traits. Empty: anything passes.">
        <textarea class="mono" aria-label="Schema" rows={20} spellcheck={false} {...bound("schema")} />
      </Field>
    </fieldset>
  );
}

interface Props {
  definition: Definition;
  schema: string;
  note?: string;
  /** 0 for a name that is not registered. */
  revision: number;
  onSaved: () => void;
}

export function Editor({ definition, schema, note, revision, onSaved }: Props) {
  const original = { ...definition, schema };
  const [draft, setDraft] = useState<Draft>(original);
  const [refusal, setRefusal] = useState<{ method: Method; breaks: string[] }>();
  const { busy, error, run } = useAction();
  const edit = (change: Partial<Draft>): void => {
    setDraft((draft) => ({ ...draft, ...change }));
    setRefusal(undefined);
  };
  const submit = (method: Method, force: boolean): void =>
    run(async () => {
      const name = definition.name || draft.name.trim();
      const body = method === "PUT" ? { ...draft, name, schema: parseSchema(draft.schema) } : undefined;
      const outcome = await call<Outcome>(withQuery("console/definition", { name, revision, force }), method, body);
      setRefusal(outcome.refused ? { method, breaks: outcome.breaks } : undefined);
      if (outcome.refused) return;
      location.replace(link("catalog", { name }));
      onSaved();
    });
  const unchanged = revision > 0 && JSON.stringify(draft) === JSON.stringify(original);
  return (
    <Card title="Definition" about={note}>
      <Form onSubmit={() => submit("PUT", false)}>
        <div class="body">
          <Fields draft={draft} named={definition.name !== ""} edit={edit} />
          <Problem error={error} />
          {refusal && (
            <Notice tone="warn">
              <b>Not saved: this is a breaking change.</b>
              <ul>
                {refusal.breaks.map((why) => (
                  <li>{why}</li>
                ))}
              </ul>
              <button type="button" disabled={busy} onClick={() => submit(refusal.method, true)}>
                Force the change
              </button>
            </Notice>
          )}
          {mayEdit() && (
            <div class="row spread">
              <button class="primary" disabled={busy || unchanged}>
                {revision > 0 ? "Save changes" : "Register"}
              </button>
              {revision > 0 && (
                <Confirm question="Unregister this name?" disabled={busy} onConfirm={() => submit("DELETE", false)}>
                  Remove
                </Confirm>
              )}
            </div>
          )}
        </div>
      </Form>
    </Card>
  );
}

import { useState } from "preact/hooks";

import { signIn, signedIn } from "../lib/api";
import { Notice } from "../ui/basics";
import { Field, Form } from "../ui/controls";

export function SignIn() {
  const [token, setToken] = useState("");
  return (
    <div class="card sign-in">
      <Form onSubmit={() => signIn(token.trim())}>
        <div class="brand">
          <img src="icon.svg" alt="" /> oncelog
        </div>
        {signedIn() && <Notice tone="bad">That is not a token of this install.</Notice>}
        <Field label="Token" hint="admin.read_token lets you look; admin.token lets you edit too.">
          <input
            type="password"
            required
            autofocus
            pattern="[ -~]+"
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </Field>
        <button class="primary">Sign in</button>
      </Form>
    </div>
  );
}

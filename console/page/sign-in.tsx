import { escapeControls } from "../../task/text.js";
import { post, useAction } from "./api.js";
import { forgetDrafts } from "./draft.js";
import { Alert, useTitle } from "./frame.js";
import { person } from "./person.js";

/** The form goes to the page's own address, just as a link with the token would. */
export function SignIn({ refused }: { refused: boolean }) {
  useTitle("Sign in");
  return (
    <form class="card form narrow">
      <h1>Sign in</h1>
      <p class="muted">
        Open your own link, or the one that <code>deskhand up</code> or <code>deskhand console</code> prints.
        You can also paste its token here.
      </p>
      <Alert text={refused ? "That token is not this console's." : undefined} />
      <label>
        Token
        <input name="token" type="password" autocomplete="current-password" required autofocus />
      </label>
      <button class="primary">Sign in</button>
    </form>
  );
}

export function SignOut() {
  const { busy, error, run } = useAction();
  const signOut = () =>
    post("sign-out", {})
      .then(forgetDrafts)
      .then(() => location.assign("/"));
  const name = person.own();
  return (
    <>
      {name && (
        <span class="muted">
          {escapeControls(name)}, {person.role()}
        </span>
      )}
      <button disabled={busy} onClick={() => void run(signOut)}>
        Sign out
      </button>
      <Alert text={error} />
    </>
  );
}

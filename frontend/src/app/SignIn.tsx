import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { authenticate } from "../api/client";
import { cancelPrompt, isPromptCancelled, keyPrompt, submitPrompt } from "../api/keyPrompt";
import { apiKey, signOut } from "../state/session";
import { showErrorToast } from "../ui/toast";

function KeyDialog({ rejection }: { rejection: string | null }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [key, setKey] = useState("");
  const [isPersistent, setIsPersistent] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function submitKey(event: Event) {
    event.preventDefault();
    submitPrompt(key.trim(), isPersistent);
  }

  return (
    <dialog ref={dialog} class="key-dialog" aria-labelledby="key-title" onClose={cancelPrompt}>
      <form onSubmit={submitKey}>
        <h2 id="key-title">This server needs an API key</h2>
        <p class="muted">
          Its operator makes one with <code>accforge keys create</code>. You see only the jobs of your key.
        </p>
        <input
          type="password"
          aria-label="API key"
          placeholder="accforge_…"
          autocomplete="off"
          required
          pattern="\s*[!-~]+\s*"
          value={key}
          onInput={(event) => setKey(event.currentTarget.value)}
        />
        {rejection && (
          <p class="error" role="alert">
            Refused: {rejection}.
          </p>
        )}
        <label>
          <input
            type="checkbox"
            checked={isPersistent}
            onChange={(event) => setIsPersistent(event.currentTarget.checked)}
          />{" "}
          Remember it in this browser
        </label>
        <footer>
          <button type="button" onClick={cancelPrompt}>
            Cancel
          </button>
          <button class="primary">Sign in</button>
        </footer>
      </form>
    </dialog>
  );
}

function reopenPrompt(): void {
  isPromptCancelled.value = false;
  authenticate().catch(showErrorToast);
}

/** Shows nothing on a server that has never asked for a key. */
export function SignIn() {
  if (keyPrompt.value) return <KeyDialog rejection={keyPrompt.value.rejection} />;
  if (apiKey.value === null && !isPromptCancelled.value) return null;
  return (
    <button class="quiet" onClick={isPromptCancelled.value ? reopenPrompt : signOut}>
      {isPromptCancelled.value ? "Sign in" : "Sign out"}
    </button>
  );
}

/** Prompts the user for an API key, and suspends the requests that need one. */
import { signal } from "@preact/signals";
import { activeNamespace, apiKey, discardApiKey, endSession, setApiKey } from "../state/session";

/** Set while the dialog is open. `rejection` is the server's message about the previous key. */
export const keyPrompt = signal<{ rejection: string | null; result: PromiseWithResolvers<boolean> } | null>(null);

/** The user has cancelled the dialog, so later requests do not reopen it. */
export const isPromptCancelled = signal(false);

function closePrompt(hasKey: boolean): void {
  keyPrompt.value?.result.resolve(hasKey);
  keyPrompt.value = null;
}

/** Call when the server has answered 401 to `rejectedKey`. Resolves to whether to retry with the current key. */
export async function requestApiKey(rejectedKey: string | null, rejection: string): Promise<boolean> {
  if (apiKey.value !== null && apiKey.value !== rejectedKey) return true;
  if (isPromptCancelled.value) return false;
  if (activeNamespace.value) {
    // The page and its pending requests hold the rejected key's data, which the next key must not show or send.
    // After the reload, the first request is rejected too, and opens the dialog.
    endSession();
    return false;
  }
  discardApiKey();
  keyPrompt.value ??= { rejection: rejectedKey === null ? null : rejection, result: Promise.withResolvers() };
  return keyPrompt.value.result.promise;
}

export function submitPrompt(key: string, isPersistent: boolean): void {
  setApiKey(key, isPersistent);
  closePrompt(true);
}

export function cancelPrompt(): void {
  isPromptCancelled.value = true;
  closePrompt(false);
}

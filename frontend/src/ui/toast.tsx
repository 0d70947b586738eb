import { signal } from "@preact/signals";

const notice = signal<{ text: string; failed: boolean } | null>(null);
let timer: number | undefined;

export function dismissToast(): void {
  notice.value = null;
}

const cancelDismissal = () => clearTimeout(timer);

function scheduleDismissal(): void {
  cancelDismissal();
  timer = setTimeout(dismissToast, notice.peek()?.failed ? 10_000 : 3_000);
}

export function showToast(text: string, failed = false): void {
  notice.value = { text, failed };
  scheduleDismissal();
}

export const showErrorToast = (error: Error): void => showToast(error.message, true);

/** It stays while the pointer is on it, because an error may hold a command to copy. */
export function Toast() {
  const shown = notice.value;
  return (
    <div role="status">
      {shown && (
        <div
          class={shown.failed ? "toast error" : "toast"}
          onPointerEnter={cancelDismissal}
          onPointerLeave={scheduleDismissal}
        >
          <span>{shown.text}</span>
          {shown.failed && (
            <button class="quiet" aria-label="Dismiss" onClick={dismissToast}>
              ×
            </button>
          )}
        </div>
      )}
    </div>
  );
}

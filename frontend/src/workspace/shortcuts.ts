import { followed } from "../state/follow";
import { compileDraft } from "../state/workspace";
import { dismissToast } from "../ui/toast";
import { saveToHistory } from "./actions";

export const SHORTCUTS = [
  ["Ctrl+Enter", "Compile now"],
  ["Ctrl+S", "Save to the history"],
  ["Ctrl+K", "Go to the pipeline"],
  ["Ctrl+Space", "List the passes, options or values"],
  ["F6, Shift+F6", "Go to the next or previous text"],
  ["↑ ↓", "Follow the line at the cursor"],
  ["F4, Shift+F4", "Go to the next or previous counterpart"],
  ["Escape", "Stop following"],
  ["F8", "Go to the next diagnostic"],
  ["Ctrl+F", "Search in a text"],
  ["Ctrl+/", "Comment lines out or in"],
] as const;

function focusNextText(step: 1 | -1): void {
  const texts = [...document.querySelectorAll<HTMLElement>(".code .cm-content")];
  const currentIndex = texts.findIndex((text) => text === document.activeElement);
  texts.at((Math.max(currentIndex, step === 1 ? -1 : 0) + step) % texts.length)?.focus();
}

const ACTIONS: Record<string, (event: KeyboardEvent) => void> = {
  "mod+enter": compileDraft,
  "mod+s": saveToHistory,
  "mod+k": () => document.querySelector<HTMLElement>(".pipeline .cm-content")?.focus(),
  f6: ({ shiftKey }) => focusNextText(shiftKey ? -1 : 1),
};

export function onShortcut(event: KeyboardEvent): void {
  if (event.defaultPrevented || event.altKey || !event.key) return;
  if (event.key === "Escape") {
    followed.value = null;
    dismissToast();
  }
  const action = ACTIONS[`${event.ctrlKey || event.metaKey ? "mod+" : ""}${event.key.toLowerCase()}`];
  if (!action) return;
  event.preventDefault();
  action(event);
}

/** The state of the run form. It persists across tab changes, reloads and recompilations. */
import { effect, signal } from "@preact/signals";
import type { Job, Schemas } from "../api/types";
import { onSessionStart, readUserItem, writeUserItem } from "../state/session";
import { editRequest, displayed, suggestedRun } from "../state/workspace";
import { toText } from "./json";

export type Entry = Schemas["Entry"];
export type RunRequest = Schemas["RunRequest"];

interface Form {
  entry: string;
  /** Keyed by `getFieldKey`, in the order of the last edit. */
  texts: Record<string, string>;
  device: NonNullable<RunRequest["device"]>;
  compare: boolean;
  seed: string;
}

/** A browser takes seconds to lay out a field much longer than this. */
export const MAX_EDITABLE_LENGTH = 20_000;
const MAX_STORED_TEXTS = 100;

const EMPTY_FORM: Form = { entry: "", texts: {}, device: "auto", compare: false, seed: "" };
export const form = signal(EMPTY_FORM);
onSessionStart(() => (form.value = { ...EMPTY_FORM, ...readUserItem<Form>("runForm") }));
const seenRuns = new WeakSet<RunRequest>();

export function updateForm(changes: Partial<Form>): void {
  form.value = { ...form.peek(), ...changes };
  // Long texts are not stored, to leave the storage quota to the draft.
  const short = Object.entries(form.peek().texts).filter(([, text]) => text.length <= MAX_EDITABLE_LENGTH);
  writeUserItem("runForm", { ...form.peek(), texts: Object.fromEntries(short.slice(-MAX_STORED_TEXTS)) });
}

/** A text stays with its argument until the argument's type changes. */
const getFieldKey = (entry: Entry, index: number) => `${index} ${entry.arguments[index]?.type} ${entry.name}`;

export function getArgumentText(entry: Entry, index: number): string {
  // An array of a large, fixed shape comes without an example.
  const example = entry.arguments[index]?.example ?? null;
  return form.value.texts[getFieldKey(entry, index)] ?? (example === null ? "" : toText(example));
}

export function setArgumentText(entry: Entry, index: number, text: string): void {
  const key = getFieldKey(entry, index);
  const others = Object.entries(form.peek().texts).filter(([other]) => other !== key);
  updateForm({ texts: Object.fromEntries([...others, [key, text]]) });
}

export function getSelectedEntry({ entries }: Job): Entry | undefined {
  return entries.find(({ name }) => name === form.value.entry) ?? entries.find(({ problem }) => !problem) ?? entries[0];
}

export function startRun(run: RunRequest): void {
  seenRuns.add(run);
  editRequest({ run });
}

// A run that came with an example or a permanent link fills the form.
effect(() => {
  const run = displayed.value?.request.run ?? suggestedRun.value;
  const entry = displayed.value?.job.entries.find(({ name }) => name === run?.entry);
  if (!run || !entry || seenRuns.has(run)) return;
  seenRuns.add(run);
  const seed = run.seed === null || run.seed === undefined ? "" : toText(run.seed);
  updateForm({ entry: run.entry, device: run.device ?? "auto", compare: run.compare ?? false, seed });
  run.args?.forEach((value, index) => setArgumentText(entry, index, toText(value)));
  suggestedRun.value = null;
});

import { syntaxHighlighting } from "@codemirror/language";
import { Annotation, type Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import "./editor.css";

const nonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";

/** Typing over a selection makes Chromium write style attributes, which the policy reports. So CodeMirror does it. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    const { from, to } = state.selection.main;
    if (inputType !== "insertText" || data === null || from === to || state.readOnly) return false;
    const createInsertion = () =>
      state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    const handled = state
      .facet(EditorView.inputHandler)
      .some((handler) => handler(view, from, to, data, createInsertion));
    if (!handled) view.dispatch(createInsertion());
    return true;
  },
});

/** The extensions that all CodeMirror views share. */
export const createBaseExtensions = (label: string) => [
  EditorView.cspNonce.of(nonce),
  EditorView.contentAttributes.of({ "aria-label": label }),
  syntaxHighlighting(classHighlighter),
  typeOverSelection,
];

/** Marks a change that the page made, not the user. */
const programmaticChange = Annotation.define<boolean>();

export const onTyping = (listener: (text: string) => void) =>
  EditorView.updateListener.of(({ state, transactions }) => {
    if (transactions.some((transaction) => transaction.docChanged && !transaction.annotation(programmaticChange)))
      listener(state.doc.toString());
  });

/** A CodeMirror view that lives as long as its component. `extensions` is called once. */
export function useEditor(doc: string, extensions: () => Extension) {
  const host = useRef<HTMLDivElement>(null);
  const [view] = useState(() => new EditorView({ doc, extensions: extensions() }));
  useLayoutEffect(() => {
    host.current?.append(view.dom);
    return () => view.destroy();
  }, [view]);
  useLayoutEffect(() => replaceText(view, doc), [view, doc]);
  return { host, view };
}

export function replaceText(view: EditorView, newText: string): void {
  const text = newText.replace(/\r\n?/g, "\n");
  const old = view.state.doc.toString();
  if (old === text) return;
  // Replacing only what differs keeps the scroll position and the cursor.
  const minLength = Math.min(old.length, text.length);
  let from = 0;
  while (from < minLength && old[from] === text[from]) from++;
  let tail = 0;
  while (tail < minLength - from && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  const changes = { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
  view.dispatch({ changes, annotations: programmaticChange.of(true) });
}

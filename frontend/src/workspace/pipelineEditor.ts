import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  startCompletion,
} from "@codemirror/autocomplete";
import { history, historyKeymap, standardKeymap } from "@codemirror/commands";
import { EditorView, keymap, placeholder } from "@codemirror/view";
import { createBaseExtensions, onTyping, useEditor } from "../editor/setup";
import { completePipeline, documentOnHover } from "./pipelineHelp";

interface Behaviour {
  /** Displayed while the field is empty. */
  placeholderText: string;
  onEdit: (pipeline: string) => void;
  onEnter: (view: EditorView) => void;
}

/** A field that completes and documents passes and their options. The behaviour is taken once. */
export function usePipelineEditor(pipeline: string, { placeholderText, onEdit, onEnter }: Behaviour) {
  function handleEnter(view: EditorView): boolean {
    onEnter(view);
    return true;
  }
  return useEditor(pipeline, () => [
    createBaseExtensions("Pipeline"),
    EditorView.lineWrapping,
    placeholder(placeholderText),
    autocompletion({ override: [completePipeline], icons: false, interactionDelay: 0 }),
    documentOnHover,
    closeBrackets(),
    history(),
    keymap.of([
      { key: "Tab", run: acceptCompletion },
      { key: "Enter", run: handleEnter },
      ...closeBracketsKeymap,
      ...standardKeymap,
      ...historyKeymap,
      { key: "Alt-ArrowDown", run: startCompletion },
    ]),
    onTyping(onEdit),
  ]);
}

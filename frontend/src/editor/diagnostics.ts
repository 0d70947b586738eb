/** Displays a job's diagnostics inline, at their locations. */
import { type Diagnostic, lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, WidgetType } from "@codemirror/view";
import type { Message } from "../api/types";

const SEVERITIES = { error: "error", warning: "warning", remark: "info", note: "hint" } as const;

class Lens extends WidgetType {
  constructor(readonly diagnostic: Diagnostic) {
    super();
  }

  override toDOM(): HTMLElement {
    const { severity, message } = this.diagnostic;
    return Object.assign(document.createElement("span"), { className: `lens lens-${severity}`, textContent: message });
  }
}

const setLenses = StateEffect.define<DecorationSet>();
const lenses = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) =>
    effects.reduce(
      (current, stateEffect) => (stateEffect.is(setLenses) ? stateEffect.value : current),
      old.map(changes),
    ),
  provide: (field) => EditorView.decorations.from(field),
});

export const inlineDiagnostics = [lenses, lintGutter({ hoverTime: 100 }), keymap.of(lintKeymap)];

function locateDiagnostic(doc: Text, message: Message): Diagnostic {
  const line = doc.line(Math.min(Math.max(message.line ?? 1, 1), doc.lines));
  const column = Math.min(Math.max((message.column ?? 1) - 1, line.text.search(/\S|$/)), line.length);
  const word = /^(?:[\w%@^!#$.]+|\S?)/.exec(line.text.slice(column))?.[0] ?? "";
  const from = line.from + column;
  const severity = SEVERITIES[message.severity];
  return { from, to: from + word.length, severity, message: message.message, source: message.pass ?? undefined };
}

export function showDiagnostics(view: EditorView, messages: Message[]): void {
  const { doc } = view.state;
  const diagnostics = messages.map((message) => locateDiagnostic(doc, message));
  // A remark trails its line. Anything else gets a row of its own, where a long line cannot hide it.
  const widgets = diagnostics.map((diagnostic) =>
    Decoration.widget({ widget: new Lens(diagnostic), side: 1, block: diagnostic.severity !== "info" }).range(
      doc.lineAt(diagnostic.from).to,
    ),
  );
  view.dispatch(setDiagnostics(view.state, diagnostics), { effects: setLenses.of(Decoration.set(widgets, true)) });
}

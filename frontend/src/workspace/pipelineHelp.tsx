/** Completion and hover documentation in the pipeline field. */
import {
  type Completion,
  type CompletionSource,
  insertCompletionText,
  startCompletion,
} from "@codemirror/autocomplete";
import { hoverTooltip } from "@codemirror/view";
import { type ComponentChild, render } from "preact";
import { getJson } from "../api/client";
import type { PassInfo, Schemas } from "../api/types";
import { showErrorToast } from "../ui/toast";
import { getChoices, type CompletionContext, getCompletionContext } from "./pipelineSyntax";

type PassOption = Schemas["PassOption"];

const NESTING = ["builtin.module", "func.func", "gpu.module", "any"];

let loading: Promise<PassInfo[]> | undefined;

export function loadPasses(): Promise<PassInfo[]> {
  loading ??= getJson<Schemas["PassList"]>("/v1/passes").then(
    ({ items }) => items,
    (error: Error) => {
      loading = undefined;
      showErrorToast(error);
      return [];
    },
  );
  return loading;
}

const renderInlineCode = (text: string) =>
  text.split("`").map((part, index) => (index % 2 ? <code>{part}</code> : part));

function OptionDoc({ option }: { option: PassOption }) {
  return (
    <p>
      <code class="tok-propertyName">{option.name}</code>{" "}
      <span class="muted">
        {option.type}
        {option.default && `, default ${option.default}`}
      </span>
      <br />
      {renderInlineCode(option.description)}
    </p>
  );
}

function PassDoc({ pass }: { pass: PassInfo }) {
  return (
    <>
      <p>{renderInlineCode(pass.summary)}</p>
      {pass.pipeline && <p class="muted">A named pipeline. Expand puts its passes in the field.</p>}
      {pass.options.map((option) => (
        <OptionDoc key={option.name} option={option} />
      ))}
    </>
  );
}

function renderToElement(doc: ComponentChild): HTMLElement {
  const element = Object.assign(document.createElement("div"), { className: "pass-doc" });
  render(doc, element);
  return element;
}

/** Inserts the text, and goes on to complete what follows it. */
const applyAndContinue =
  (text: string, after = ""): Completion["apply"] =>
  (view, _completion, from, to) => {
    view.dispatch(insertCompletionText(view.state, text, from, to));
    view.dispatch({ changes: { from: from + text.length, insert: after } });
    startCompletion(view);
  };

function listCompletions(syntaxContext: CompletionContext, passes: PassInfo[]): Completion[] {
  if (syntaxContext.kind === "pass") {
    return [
      ...passes.map((pass) => ({
        label: pass.name,
        detail: pass.pipeline ? "pipeline" : undefined,
        boost: pass.pipeline ? 1 : 0,
        info: () => renderToElement(<PassDoc pass={pass} />),
      })),
      ...NESTING.map((label) => ({ label, detail: "nesting", boost: -1, apply: applyAndContinue(`${label}(`, ")") })),
    ];
  }
  const options = passes.find(({ name }) => name === syntaxContext.pass)?.options ?? [];
  const renderInfo = (option: PassOption) => () => renderToElement(<OptionDoc option={option} />);
  if (syntaxContext.kind === "option") {
    return options
      .filter(({ name }) => !syntaxContext.given.includes(name))
      .map((option) => ({ label: option.name, info: renderInfo(option), apply: applyAndContinue(`${option.name}=`) }));
  }
  return options
    .filter(({ name }) => name === syntaxContext.option)
    .flatMap((option) => getChoices(option.type).map((label) => ({ label, info: renderInfo(option) })));
}

export const completePipeline: CompletionSource = async ({ state, pos, explicit }) => {
  const syntaxContext = getCompletionContext(state.sliceDoc(0, pos));
  if (!explicit && /[)}]/.test(state.sliceDoc(Math.max(pos - 1, 0), pos))) return null;
  return {
    from: syntaxContext.from,
    options: listCompletions(syntaxContext, await loadPasses()),
    validFor: /^[\w.-]*$/,
  };
};

export const documentOnHover = hoverTooltip(async ({ state }, pos) => {
  const end = pos + (/^[\w.-]*/.exec(state.sliceDoc(pos))?.[0].length ?? 0);
  const syntaxContext = getCompletionContext(state.sliceDoc(0, end));
  const word = state.sliceDoc(syntaxContext.from, end);
  const info = listCompletions(syntaxContext, await loadPasses()).find(({ label }) => label === word)?.info;
  if (typeof info !== "function") return null;
  return { pos: syntaxContext.from, end, create: () => ({ dom: info({ label: word }) as HTMLElement }) };
});

import { usePipelineEditor } from "../workspace/pipelineEditor";

/** A field of a form, which completes pass names and options. */
export function PipelineInput({ value, onInput }: { value: string; onInput: (pipeline: string) => void }) {
  const { host } = usePipelineEditor(value, {
    placeholderText: "No pass",
    onEdit: onInput,
    onEnter: (view) => view.dom.closest("form")?.requestSubmit(),
  });
  return (
    <div class="pipeline">
      <div class="panel" ref={host} />
    </div>
  );
}

import { useLoad } from "../api/useLoad";
import { compileDraft, DEFAULT_PIPELINE, editRequest, request } from "../state/workspace";
import { usePipelineEditor } from "./pipelineEditor";
import { loadPasses } from "./pipelineHelp";

/** Lets the field break its lines between passes. Commas inside options stay as they are. */
const addSpaces = (pipeline: string) => pipeline.replace(/,(?![^{]*\})/g, ", ");

export function PipelineField() {
  const pipeline = request.value.pipeline ?? DEFAULT_PIPELINE;
  const { host } = usePipelineEditor(pipeline, {
    placeholderText: "No pass: read, verify and print. Press Ctrl+Space to list the passes.",
    onEdit: (text) => editRequest({ pipeline: text }),
    onEnter: compileDraft,
  });
  const expanded = useLoad(loadPasses, []).value?.find(({ name }) => name === pipeline.trim())?.pipeline;
  return (
    <div class="pipeline">
      <span class="muted">Pipeline</span>
      <div class="panel" ref={host} />
      {expanded && (
        <button
          class="quiet"
          title="Write out the passes, to edit them"
          onClick={() => editRequest({ pipeline: addSpaces(expanded) })}
        >
          Expand
        </button>
      )}
    </div>
  );
}

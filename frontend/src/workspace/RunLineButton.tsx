import { editRequest, request } from "../state/workspace";
import { showToast } from "../ui/toast";
import { loadPasses } from "./pipelineHelp";
import { readRunLine, parseRunCommand } from "./runLine";

async function applyRunLine(command: string[]): Promise<void> {
  const names = (await loadPasses()).map(({ name }) => name);
  if (!names.length) return;
  const { pipeline, options, ignoredFlags } = readRunLine(command, names);
  editRequest({ pipeline, targets: [], options: { ...request.value.options, ...options } });
  if (ignoredFlags.length)
    showToast(`Left out ${ignoredFlags.join(" ")}, which the playground has no setting for.`, true);
}

/** Offered when the input is a lit test. */
export function RunLineButton() {
  const command = parseRunCommand(request.value.source);
  if (!command.length) return null;
  return (
    <button
      class="quiet"
      title="Take the pipeline and the options from the first RUN line"
      onClick={() => applyRunLine(command)}
    >
      Use RUN line
    </button>
  );
}

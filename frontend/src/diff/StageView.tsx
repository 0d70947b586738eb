import type { Job } from "../api/types";
import { useLoad } from "../api/useLoad";
import { CodeView } from "../editor/CodeView";
import { CopyButton } from "../ui/CopyButton";
import { Loaded } from "../ui/states";
import { loadStage, type Stage } from "./stages";

/** The whole IR of one stage. */
export function StageView({ job, stage, title }: { job: Job; stage: Stage; title: string }) {
  const load = useLoad((signal) => loadStage(job, stage, signal), [stage.path, stage.part]);
  return (
    <Loaded load={load} subject="the IR">
      {({ text, origins }) => (
        <>
          <div class="bar">
            <h3 class="ellipsis">{title}</h3>
            <span class="spacer" />
            <CopyButton text={text} label="Copy IR" quiet />
          </div>
          <CodeView text={text} origins={origins} language="mlir" label={title} />
        </>
      )}
    </Loaded>
  );
}

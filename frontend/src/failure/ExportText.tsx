import { downloadFile, getText, getJobPath } from "../api/client";
import type { Job } from "../api/types";
import { useLoad } from "../api/useLoad";
import { CodeView } from "../editor/CodeView";
import { CopyButton } from "../ui/CopyButton";
import { Loaded } from "../ui/states";
import { showErrorToast } from "../ui/toast";

export const EXPORTS = {
  curl: {
    name: "curl command",
    language: "text",
    file: "job.sh",
    use: "Paste it into a shell to submit this job again.",
  },
  filecheck: {
    name: "FileCheck test",
    language: "mlir",
    file: "test.mlir",
    use: "Put it in a lit suite. It checks what this job gave.",
  },
  reproducer: {
    name: "Reproducer",
    language: "mlir",
    file: "reproducer.mlir",
    use: "Runs only the failing pass, on the last good IR.",
  },
} as const;

export type ExportKind = keyof typeof EXPORTS;

/** One export of a job, to read, copy or save. */
export function ExportText({ job, kind }: { job: Job; kind: ExportKind }) {
  const { name, language, file, use } = EXPORTS[kind];
  const path = `${getJobPath(job.id)}/export/${kind}`;
  const load = useLoad((signal) => getText(path, signal), [path]);
  return (
    <Loaded load={load} subject={`the ${name}`}>
      {(text) => (
        <>
          <div class="bar">
            <span class="muted ellipsis">{use}</span>
            <span class="spacer" />
            {!load.loading && <CopyButton text={text} />}
            <button onClick={() => downloadFile(path, file).catch(showErrorToast)}>Download</button>
          </div>
          <CodeView text={text} language={language} label={name} />
        </>
      )}
    </Loaded>
  );
}

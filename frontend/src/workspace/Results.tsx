import type { ComponentType } from "preact";
import type { Job } from "../api/types";
import { wrapLines } from "../editor/CodeView";
import { ExportPanel } from "../failure/ExportPanel";
import { FailurePanel } from "../failure/FailurePanel";
import { KernelsPanel } from "../kernels/KernelsPanel";
import { RunPanel } from "../run/RunPanel";
import { route, setParams } from "../state/route";
import { createPreference } from "../state/storage";
import { busy, compileDraft, problem, displayed } from "../state/workspace";
import { StepsPanel } from "../steps/StepsPanel";
import { Empty, Failed, Loading, Recompile } from "../ui/states";
import { CodePanel } from "./CodePanel";

interface Tab {
  name: string;
  Panel: ComponentType<{ job: Job }>;
  count?: number;
}

export const sourcesHidden = createPreference("sourcesHidden", false);

const CODE: Tab = { name: "Code", Panel: CodePanel };

function listTabs(job: Job | undefined): Tab[] {
  return [
    CODE,
    { name: "Passes", Panel: StepsPanel, count: job?.steps.length },
    { name: "Kernels", Panel: KernelsPanel, count: job?.kernels.length },
    { name: "Run", Panel: RunPanel },
    { name: "Export", Panel: ExportPanel },
    ...(job?.failed_step ? [{ name: "Failure", Panel: FailurePanel }] : []),
  ];
}

function moveBetweenTabs(event: KeyboardEvent, list: HTMLElement): void {
  const tabs = [...list.querySelectorAll("button")];
  const currentIndex = tabs.indexOf(event.target as HTMLButtonElement);
  const targetIndex = { ArrowLeft: currentIndex - 1, ArrowRight: (currentIndex + 1) % tabs.length, Home: 0, End: -1 }[
    event.key
  ];
  if (targetIndex === undefined) return;
  tabs.at(targetIndex)?.focus();
  tabs.at(targetIndex)?.click();
}

function Content({ Panel }: Pick<Tab, "Panel">) {
  if (problem.value) {
    return (
      <>
        <Failed subject="the job" {...problem.value} />
        {route.value.path[0] === "jobs" && (
          <p class="elsewhere">
            Look for it in <a href="#/history">the history</a>, or go back to <a href="#/">your draft</a>.
          </p>
        )}
      </>
    );
  }
  if (displayed.value) {
    return (
      <Recompile.Provider value={compileDraft}>
        <Panel job={displayed.value.job} />
      </Recompile.Provider>
    );
  }
  if (busy.value) return <Loading subject="the job" />;
  return (
    <Empty title="Nothing to compile yet">Type MLIR in the editor, drop a file, or choose one of the examples.</Empty>
  );
}

export function Results() {
  const job = displayed.value?.job;
  const tabs = listTabs(job);
  const selected = tabs.find(({ name }) => name.toLowerCase() === route.value.params.get("tab")) ?? CODE;
  return (
    <div class="panel results" data-job={job?.id} aria-busy={busy.value}>
      <div class="bar tabs">
        <div role="tablist" aria-label="Results" onKeyDown={(event) => moveBetweenTabs(event, event.currentTarget)}>
          {tabs.map(({ name, count }) => (
            <button
              key={name}
              id={`tab-${name}`}
              role="tab"
              aria-selected={name === selected.name}
              tabIndex={name === selected.name ? 0 : -1}
              onClick={() => setParams({ tab: name.toLowerCase() })}
            >
              {name}
              {count ? <span class="badge muted">{count}</span> : null}
            </button>
          ))}
        </div>
        <span class="spacer" />
        <button class="quiet" aria-pressed={wrapLines.value} onClick={() => (wrapLines.value = !wrapLines.value)}>
          Wrap lines
        </button>
        <button class="quiet" onClick={() => (sourcesHidden.value = !sourcesHidden.value)}>
          {sourcesHidden.value ? "Show the input" : "Hide the input"}
        </button>
      </div>
      <div class="panel" role="tabpanel" aria-labelledby={`tab-${selected.name}`}>
        <Content Panel={selected.Panel} />
      </div>
    </div>
  );
}

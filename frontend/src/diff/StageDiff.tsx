import { signal } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Job } from "../api/types";
import { useLoad } from "../api/useLoad";
import { Loaded } from "../ui/states";
import { computeDiff } from "./compute";
import "./diff.css";
import { DiffView } from "./DiffView";
import type { Layout } from "./layout";
import { loadStage, type Stage } from "./stages";

export interface JobStage {
  job: Job;
  stage: Stage;
}

const MIN_SPLIT_WIDTH_PIXELS = 900;
const LAYOUT_NAMES: [Layout, string][] = [
  ["split", "Side by side"],
  ["unified", "Unified"],
];

/** Null selects the layout by the panel's width. */
const selectedLayout = signal<Layout | null>(null);
const showRenames = signal(false);

/** Fetches two stages and shows how they differ. */
export function StageDiff({ before, after }: { before: JobStage; after: JobStage }) {
  const [panel, isWide] = useIsWide();
  const layout = selectedLayout.value ?? (isWide ? "split" : "unified");
  const renames = showRenames.value;
  const load = useLoad(
    async (abort) => {
      const [left, right] = await Promise.all([
        loadStage(before.job, before.stage, abort),
        loadStage(after.job, after.stage, abort),
      ]);
      const rows = await computeDiff({ before: left.text, after: right.text, showRenames: renames }, abort);
      // An edit changes the job but not the stage ids, so the view keeps its scroll position.
      return { left, right, rows, key: `${before.stage.id} ${after.stage.id}` };
    },
    [before.stage.path, before.stage.part, after.stage.path, after.stage.part, renames],
  );
  return (
    <div ref={panel} class="panel diff-panel" aria-busy={load.loading}>
      <Loaded load={load} subject="the differences">
        {(diff) => (
          <DiffView key={diff.key} diff={diff} layout={layout}>
            <label class="muted" title="Also show lines that differ only in the names of values, blocks and aliases">
              <input type="checkbox" checked={renames} onChange={() => (showRenames.value = !renames)} />
              Show renumbering
            </label>
            {LAYOUT_NAMES.map(([value, name]) => (
              <button
                key={value}
                class="quiet"
                aria-pressed={layout === value}
                onClick={() => (selectedLayout.value = value)}
              >
                {name}
              </button>
            ))}
          </DiffView>
        )}
      </Loaded>
    </div>
  );
}

function useIsWide() {
  const element = useRef<HTMLDivElement>(null);
  const [isWide, setIsWide] = useState(false);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) =>
      setIsWide((entry?.contentRect.width ?? 0) >= MIN_SPLIT_WIDTH_PIXELS),
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  return [element, isWide] as const;
}

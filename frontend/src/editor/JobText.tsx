import { useMemo } from "preact/hooks";
import { getJson, getText } from "../api/client";
import type { LineMap } from "../api/types";
import { useLoad } from "../api/useLoad";
import { type Origins, getOrigins } from "../state/follow";
import { Loaded } from "../ui/states";
import { CodeView } from "./CodeView";
import type { Language } from "./languages";

export async function loadOrigins(path: string, signal?: AbortSignal) {
  return getOrigins(await getJson<LineMap>(`${path}/lines`, signal));
}

export interface Located {
  /** The API path of the text, such as a step's IR or a kernel's PTX. Its line map is a subresource. */
  path: string;
  /** If set, the text is not fetched. */
  text?: string;
  language: Language;
  label: string;
  /** Matches the lines to omit. */
  hide?: RegExp;
  /** The view starts at the first line that matches. */
  start?: RegExp;
  /** The input has changed since, so the origins would mislead. */
  outdated?: boolean;
}

function filterLines([text, origins]: [string, Origins], hide?: RegExp): [string, Origins] {
  if (!hide) return [text, origins];
  const visibleLines: string[] = [];
  const renumbered: Origins = new Map();
  text.split("\n").forEach((line, index) => {
    if (!hide.test(line)) renumbered.set(visibleLines.push(line), origins.get(index + 1) ?? []);
  });
  return [visibleLines.join("\n"), renumbered];
}

/** One of a job's texts, taking part in follow-a-line. */
export function JobText({ path, text: known, hide, outdated, ...view }: Located) {
  const load = useLoad((signal) => Promise.all([known ?? getText(path, signal), loadOrigins(path, signal)]), [path]);
  const value = useMemo(() => load.value && filterLines(load.value, hide), [load.value, hide]);
  return (
    <Loaded load={{ ...load, value }} subject={`the ${view.label}`}>
      {([text, origins]) => <CodeView text={text} origins={outdated || load.loading ? undefined : origins} {...view} />}
    </Loaded>
  );
}

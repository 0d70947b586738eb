/** The input panes: the Fortran files, and the editable IR. */
import { useMemo, useState } from "preact/hooks";
import { getJson, getJobPath } from "../api/client";
import type { LineMap } from "../api/types";
import { useLoad } from "../api/useLoad";
import { CodeView } from "../editor/CodeView";
import { followed, formatOrigin, type Origins, getOrigins } from "../state/follow";
import { DEFAULT_FILENAME, editRequest, request, type DisplayedJob, displayed } from "../state/workspace";
import { Split } from "../ui/Split";
import { refersTo } from "./files";
import { RunLineButton } from "./RunLineButton";

const NO_MAP: LineMap = { files: [], lines: [] };
const HINT = "Type or paste MLIR here, drop a file on the page, or choose one of the examples.";

/** Adds each line of `text` as its own origin, under each of `names`. */
function addSelfOrigins(text: string, names: string[], origins: Origins = new Map()): Origins {
  text.split("\n").forEach((_text, index) => {
    const line = index + 1;
    origins.set(line, [...(origins.get(line) ?? []), ...names.map((name) => formatOrigin(name, line))]);
  });
  return origins;
}

function Fortran({ files, map }: { files: Record<string, string>; map: LineMap }) {
  const [selected, setSelected] = useState("");
  const names = useMemo(() => Object.keys(files), [files]);
  const paths = [...(followed.value?.origins ?? [])].map((item) => item.slice(item.indexOf(":") + 1));
  const highlightedNames = names.filter((item) => paths.some((path) => refersTo(path, item, names)));
  const name =
    (highlightedNames.length ? highlightedNames : names).find((item) => item === selected) ??
    highlightedNames[0] ??
    names[0] ??
    "";
  const text = files[name] ?? "";
  const job = displayed.value?.job;
  const origins = useMemo(
    () => addSelfOrigins(text, [name, ...map.files.filter((path) => refersTo(path, name, names))]),
    [text, name, names, map],
  );
  const diagnostics = useMemo(
    () => job?.diagnostics.filter(({ file }) => refersTo(file, name, names)) ?? [],
    [job, name, names],
  );
  const selectFile = (other: string) => {
    followed.value = null;
    setSelected(other);
  };
  const detachFile = () =>
    editRequest({ files: Object.fromEntries(Object.entries(files).filter(([other]) => other !== name)) });
  return (
    <section class="pane panel" aria-label="Fortran pane">
      <header class="bar">
        <h2>Fortran</h2>
        {names.length > 1 ? (
          <select
            aria-label="Fortran file"
            value={name}
            onChange={({ currentTarget }) => selectFile(currentTarget.value)}
          >
            {names.map((item) => (
              <option key={item}>{item}</option>
            ))}
          </select>
        ) : (
          <code class="ellipsis muted">{name}</code>
        )}
        <span class="spacer" />
        <span
          class="muted hint"
          title="The server compiles the IR. After a change to the Fortran, run accforge lower and open both files."
        >
          read-only
        </span>
        <button class="quiet" aria-label={`Remove ${name}`} title="Remove this file" onClick={detachFile}>
          ×
        </button>
      </header>
      <CodeView key={name} label="Fortran" language="fortran" text={text} origins={origins} diagnostics={diagnostics} />
    </section>
  );
}

function InputIr({ compiled, map }: { compiled: DisplayedJob | null; map?: LineMap }) {
  const { source, filename = DEFAULT_FILENAME } = request.value;
  // Locations are invalid once the text has changed.
  const job = compiled?.request.source === source ? compiled.job : undefined;
  const origins = useMemo(
    () => job && map && addSelfOrigins(source, [job.filename], getOrigins(map)),
    [job, source, map],
  );
  const diagnostics = useMemo(
    () => (compiled ? (job?.diagnostics.filter(({ file }) => file === job.filename) ?? null) : []),
    [compiled, job],
  );
  return (
    <section class="pane panel" aria-label="Input pane">
      <header class="bar">
        <h2>Input IR</h2>
        <input
          class="filename mono"
          aria-label="File name"
          autocomplete="off"
          maxLength={512}
          spellcheck={false}
          key={filename}
          defaultValue={filename}
          onChange={({ currentTarget }) => editRequest({ filename: currentTarget.value || DEFAULT_FILENAME })}
        />
        <RunLineButton />
      </header>
      <CodeView
        label="Input IR"
        language="mlir"
        text={source}
        origins={origins}
        diagnostics={diagnostics}
        placeholderText={HINT}
        onEdit={(text) => editRequest({ source: text })}
      />
    </section>
  );
}

export function Sources() {
  const { files = {} } = request.value;
  const id = displayed.value?.job.id;
  const lines = useLoad(
    async (signal) => (id ? getJson<LineMap>(`${getJobPath(id)}/source/lines`, signal) : NO_MAP),
    [id],
  );
  const map = lines.loading ? undefined : (lines.value ?? NO_MAP);
  return (
    <Split name="Fortran pane" stacked percent={55}>
      {Object.keys(files).length > 0 && <Fortran files={files} map={map ?? NO_MAP} />}
      <InputIr compiled={displayed.value} map={map} />
    </Split>
  );
}

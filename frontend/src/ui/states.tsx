import { type ComponentChildren, createContext } from "preact";
import { useContext } from "preact/hooks";
import { ApiError } from "../api/client";
import type { Load } from "../api/useLoad";
import { useReconnect } from "./useReconnect";

/** Recompiles the displayed job, after the server has deleted it. */
export const Recompile = createContext<(() => void) | null>(null);

/** Fills a panel that has nothing to show. The children say what to do next. */
export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="state">
      <strong>{title}</strong>
      <div>{children}</div>
    </div>
  );
}

export function Loading({ subject }: { subject: string }) {
  return (
    <div class="state loading" role="status">
      <span class="spinner" />
      <div>Loading {subject}… If this lasts, check that the server is running.</div>
    </div>
  );
}

export function Failed({ subject, error, retry }: { subject: string; error: Error; retry: () => void }) {
  const recompile = useContext(Recompile);
  useReconnect(error, retry);
  const isDeleted = recompile && error instanceof ApiError && error.status === 404;
  return (
    <div class="state" role="alert">
      <strong class="error">Could not load {subject}</strong>
      <div>{isDeleted ? "The server no longer has this job. It deletes old drafts." : error.message}</div>
      {isDeleted ? <button onClick={recompile}>Compile again</button> : <button onClick={retry}>Try again</button>}
    </div>
  );
}

export function Loaded<T>(props: { load: Load<T>; subject: string; children: (value: T) => ComponentChildren }) {
  const { load, subject, children } = props;
  if (load.error) return <Failed subject={subject} error={load.error} retry={load.retry} />;
  return load.value === undefined ? <Loading subject={subject} /> : <>{children(load.value)}</>;
}

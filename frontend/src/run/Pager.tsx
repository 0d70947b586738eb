import { useState } from "preact/hooks";

export interface Paged {
  /** The visible items are the half-open range from `start` to `end`. */
  start: number;
  end: number;
  count: number;
  size: number;
  /** Displays the page that contains index `position`. */
  show: (position: number) => void;
}

export function usePaged(count: number, size: number): Paged {
  const [position, show] = useState(0);
  const start = Math.floor(Math.max(Math.min(position, count - 1), 0) / size) * size;
  return { start, end: Math.min(start + size, count), count, size, show };
}

export function Pager({ paged, noun }: { paged: Paged; noun: string }) {
  const { start, end, count, size, show } = paged;
  if (count <= size) return null;
  return (
    <nav class="pager" aria-label={`Pages of ${noun}`}>
      <span class="muted">
        {(start + 1).toLocaleString()}–{end.toLocaleString()} of {count.toLocaleString()} {noun}
      </span>
      <input
        type="range"
        aria-label="Page"
        max={Math.ceil(count / size) - 1}
        value={start / size}
        onInput={(event) => show(event.currentTarget.valueAsNumber * size)}
      />
      <button aria-label="Previous page" onClick={() => show(start - size)}>
        ‹
      </button>
      <button aria-label="Next page" onClick={() => show(start + size)}>
        ›
      </button>
    </nav>
  );
}

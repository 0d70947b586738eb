import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import type { VirtualizerOptions } from "@tanstack/virtual-core";
import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";

/** Renders only the visible rows, which may differ in height. `getItemKey` must be memoized. */
export function useVirtualRows(count: number, estimatedHeight: number, getItemKey: (index: number) => number) {
  const scroller = useRef<HTMLDivElement>(null);
  const [, rerender] = useReducer<number, unknown>((renderCount) => renderCount + 1, 0);
  const options: VirtualizerOptions<HTMLDivElement, HTMLElement> = {
    count,
    getItemKey,
    overscan: 8,
    estimateSize: () => estimatedHeight,
    getScrollElement: () => scroller.current,
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
    useAnimationFrameWithResizeObserver: true,
    onChange: rerender,
  };
  const [virtualizer] = useState(() => new Virtualizer(options));
  virtualizer.setOptions(options);
  // These two calls are the library's interface to the adapter of a framework.
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => virtualizer._willUpdate());
  return { scroller, virtualizer };
}

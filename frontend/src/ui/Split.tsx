import type { ComponentChildren } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { createPreference } from "../state/storage";

const LIMITS = { min: 12, max: 88 };
const KEY_STEPS: Record<string, number> = { ArrowLeft: -3, ArrowUp: -3, ArrowRight: 3, ArrowDown: 3 };

interface Props {
  /** The name of the first pane, and of the preference that stores its size. */
  name: string;
  stacked?: boolean;
  percent: number;
  /** If one pane is absent, the other takes the full size. */
  children: [ComponentChildren, ComponentChildren];
}

/** Two parts with a divider to drag, or to move with the arrow keys. */
export function Split({ name, stacked = false, percent, children: [first, second] }: Props) {
  const size = useMemo(() => createPreference(`split.${name}`, percent), [name, percent]);
  const container = useRef<HTMLDivElement>(null);
  const setSize = (to: number) => (size.value = Math.min(Math.max(to, LIMITS.min), LIMITS.max));
  const handleDrag = ({ clientX, clientY }: PointerEvent) => {
    const box = container.current?.getBoundingClientRect();
    if (box) setSize(100 * (stacked ? (clientY - box.top) / box.height : (clientX - box.left) / box.width));
  };
  return (
    <div ref={container} class={stacked ? "panel" : "panel side-by-side"}>
      <div class="panel" hidden={!first} style={{ flexGrow: size.value }}>
        {first}
      </div>
      <div
        class="divider"
        hidden={!first || !second}
        role="separator"
        tabIndex={0}
        aria-label={`Size of the ${name}`}
        aria-orientation={stacked ? "horizontal" : "vertical"}
        aria-valuenow={Math.round(size.value)}
        onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
        onPointerMove={(event) => event.currentTarget.hasPointerCapture(event.pointerId) && handleDrag(event)}
        onDblClick={() => setSize(percent)}
        onKeyDown={({ key }) => setSize(size.value + (KEY_STEPS[key] ?? 0))}
      />
      <div class="panel" hidden={!second} style={{ flexGrow: 100 - size.value }}>
        {second}
      </div>
    </div>
  );
}

import type { ComponentChildren } from "preact";
import { useId, useRef } from "preact/hooks";
import { moveFocus } from "./moveFocus";

const MARGIN = 8;

/** A button that opens a panel under itself. Escape, a click outside and a click on a button inside close it. */
export function Popover(props: { label: ComponentChildren; quiet?: boolean; children: ComponentChildren }) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const positionPopover = (popover: HTMLElement) => {
    const { left = 0, right = 0, bottom = 0 } = button.current?.getBoundingClientRect() ?? {};
    const side = left < innerWidth / 2 ? `auto auto ${left}px` : `${Math.max(innerWidth - right, MARGIN)}px auto auto`;
    popover.style.inset = `${bottom + 4}px ${side}`;
  };
  return (
    <>
      <button ref={button} class={props.quiet ? "quiet opens" : "opens"} popovertarget={id}>
        {props.label}
      </button>
      <div
        id={id}
        class="popover"
        popover="auto"
        onBeforeToggle={({ currentTarget }) => positionPopover(currentTarget)}
        onToggle={({ currentTarget }) => currentTarget.querySelector<HTMLElement>("button, input")?.focus()}
        onKeyDown={(event) => moveFocus(event, event.currentTarget)}
        onClick={({ target, currentTarget }) => (target as Element).closest("button") && currentTarget.hidePopover()}
      >
        {props.children}
      </div>
    </>
  );
}

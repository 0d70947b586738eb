/** Up and Down move through the controls of a group. */
export function moveFocus(event: KeyboardEvent, group: HTMLElement): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.target instanceof HTMLSelectElement) return;
  const controls = [...group.querySelectorAll<HTMLElement>("button, input, select")];
  controls.at((controls.indexOf(event.target as HTMLElement) + step) % controls.length)?.focus();
  event.preventDefault();
}

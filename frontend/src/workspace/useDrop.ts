import { useEffect, useState } from "preact/hooks";

/** Calls `onDrop` with files dropped anywhere on the page. Returns whether files are being dragged over it. */
export function useDrop(onDrop: (files: File[]) => void): boolean {
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const handleDragEvent = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation(); // CodeMirror would paste the file at the pointer.
      setHovering(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") onDrop([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, handleDragEvent, { capture: true, signal: listening.signal });
    }
    return () => listening.abort();
  }, [onDrop]);
  return hovering;
}

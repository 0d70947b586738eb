import { showToast, showErrorToast } from "./toast";

export async function copyToClipboard(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // `navigator.clipboard` needs a secure context, which plain HTTP to another host is not.
  const handleCopy = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", handleCopy);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", handleCopy);
  if (!copied) throw new Error("The browser refused to copy. Select the text and copy it yourself.");
}

export function CopyButton({ text, label = "Copy", quiet }: { text: string; label?: string; quiet?: boolean }) {
  return (
    <button
      class={quiet ? "quiet" : undefined}
      onClick={() => copyToClipboard(text).then(() => showToast("Copied"), showErrorToast)}
    >
      {label}
    </button>
  );
}

import { request, saveJob } from "../state/workspace";
import { copyToClipboard } from "../ui/CopyButton";
import { showToast, showErrorToast } from "../ui/toast";

export async function saveToHistory(): Promise<void> {
  if (request.value.source && (await saveJob())) showToast("Saved to the history");
}

export async function copyLink(): Promise<void> {
  if (await saveJob())
    await copyToClipboard(location.href).then(() => showToast("Copied the permanent link"), showErrorToast);
}

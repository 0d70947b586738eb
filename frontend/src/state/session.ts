/**
 * Isolates the data of each API key in the browser.
 *
 * - A document serves at most one key. Ending its session reloads it, which discards all in-memory state.
 * - Stored user data is in a namespace derived from the key, and is read only after the server accepts that key.
 * - A sign-out starts a new epoch. A tab that missed the broadcast, because it was closed, discarded or in the
 *   back/forward cache, detects that its epoch is stale.
 */
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { computed, signal } from "@preact/signals";
import { readItem, readJson, removeItems, STORAGE_AREAS, type StorageArea, writeItem, writeJson } from "./storage";

const API_KEY_ITEM = "api-key";
const EPOCH_ITEM = "epoch";
const USER_ITEMS = ["draft", "runForm", "suggestedRun"] as const;
type UserItem = (typeof USER_ITEMS)[number];

const NAMESPACE_PREFIX = "user.";
export const KEYLESS_NAMESPACE = "";

const readEpoch = (): string => readItem("localStorage", EPOCH_ITEM) ?? "";
const epoch = readEpoch();

/** Hashes the whole key, since its id is public. `crypto.subtle` is unavailable over plain HTTP. */
export function getNamespace(key: string | null): string {
  if (key === null) return KEYLESS_NAMESPACE;
  return `${NAMESPACE_PREFIX}${bytesToHex(sha256(utf8ToBytes(`${epoch} ${key}`)))}.`;
}

function clearUserData(area: StorageArea): void {
  const names: string[] = [API_KEY_ITEM, ...USER_ITEMS];
  removeItems(area, (name) => names.includes(name) || name.startsWith(NAMESPACE_PREFIX));
}

/** An area without an epoch predates namespaces. Its draft belongs to the key that is stored beside it. */
function migrateDraft(area: StorageArea): void {
  const key = readItem(area, API_KEY_ITEM);
  const draft = readItem(area, "draft");
  if (key === null || draft === null) return;
  removeItems(area, (name) => name === "draft");
  writeItem(area, `${getNamespace(key)}draft`, draft);
}

for (const area of STORAGE_AREAS) {
  const areaEpoch = readItem(area, EPOCH_ITEM);
  if (area === "sessionStorage" && (areaEpoch ?? "") !== epoch) clearUserData(area);
  if (areaEpoch === null) migrateDraft(area);
  if (areaEpoch === null || area === "sessionStorage") writeItem(area, EPOCH_ITEM, epoch);
}

/** The key that requests carry. The server may not have accepted it yet. */
export const apiKey = signal(readItem("sessionStorage", API_KEY_ITEM) ?? readItem("localStorage", API_KEY_ITEM));

/** Null until the server has accepted a request. */
export const activeNamespace = signal<string | null>(null);
export const isSessionStarted = computed(() => activeNamespace.value !== null);

const sessionController = new AbortController();
export const sessionAbortSignal = sessionController.signal;
const signOutChannel = new BroadcastChannel("accforge.sign-out");
let isSignedOut = false;

export function setApiKey(key: string, isPersistent: boolean): void {
  if (detectSignOut()) return;
  apiKey.value = key;
  writeItem(isPersistent ? "localStorage" : "sessionStorage", API_KEY_ITEM, key);
}

/** Keeps the key's data, for the case that the server accepts it again, and a key that another tab has stored. */
export function discardApiKey(): void {
  for (const area of STORAGE_AREAS) {
    if (readItem(area, API_KEY_ITEM) === apiKey.peek()) removeItems(area, (name) => name === API_KEY_ITEM);
  }
  apiKey.value = null;
}

/** Call when the server has accepted `key`. A keyless session can become a key's session, but no other can. */
export function startSession(key: string | null): void {
  if (activeNamespace.peek()) return;
  const namespace = getNamespace(key);
  if (key !== null) {
    const isForeign = (name: string) => name.startsWith(NAMESPACE_PREFIX) && !name.startsWith(namespace);
    for (const area of STORAGE_AREAS) removeItems(area, isForeign);
  }
  activeNamespace.value = namespace;
}

export function onSessionStart(listener: () => void): void {
  isSessionStarted.subscribe((isStarted) => isStarted && listener());
}

export function endSession(): void {
  sessionController.abort();
  location.reload();
}

function signOutTab(): void {
  if (isSignedOut) return;
  isSignedOut = true;
  clearUserData("sessionStorage");
  // This tab may have written after the sign-out. Other namespaces may already belong to the next key.
  const namespace = activeNamespace.peek();
  if (namespace) removeItems("localStorage", (name) => name.startsWith(namespace));
  apiKey.value = null;
  endSession();
}

export function signOut(): void {
  clearUserData("localStorage");
  writeItem("localStorage", EPOCH_ITEM, String(Date.now()));
  signOutChannel.postMessage(null);
  signOutTab();
}

/** Signs this tab out if any tab has signed out since it loaded. Returns whether it is signed out. */
export function detectSignOut(): boolean {
  if (readEpoch() !== epoch) signOutTab();
  return isSignedOut;
}

signOutChannel.addEventListener("message", signOutTab);
addEventListener("pageshow", detectSignOut);

export function readUserItem<T>(name: UserItem): T | null {
  const namespace = activeNamespace.peek();
  return namespace === null ? null : readJson<T>(namespace + name);
}

/** Returns whether `value` was stored. */
export function writeUserItem(name: UserItem, value: unknown): boolean {
  const namespace = activeNamespace.peek();
  return namespace !== null && !detectSignOut() && writeJson(namespace + name, value);
}

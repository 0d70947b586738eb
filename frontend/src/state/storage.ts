/** Access to Web Storage, which may be full or disabled. The page works without it. */
import { type Signal, signal } from "@preact/signals";

const PREFIX = "accforge.";

/** In the order of reading: a tab prefers its own value, so that two tabs do not swap their drafts on a reload. */
export const STORAGE_AREAS = ["sessionStorage", "localStorage"] as const;
export type StorageArea = (typeof STORAGE_AREAS)[number];

/** Returns null if the browser refuses the operation. */
function accessStorage<T>(area: StorageArea, operation: (storage: Storage) => T): T | null {
  try {
    return operation(window[area]);
  } catch {
    return null;
  }
}

export function readItem(area: StorageArea, name: string): string | null {
  return accessStorage(area, (storage) => storage.getItem(PREFIX + name));
}

/** Returns whether `text` was stored. */
export function writeItem(area: StorageArea, name: string, text: string): boolean {
  return accessStorage(area, (storage) => storage.setItem(PREFIX + name, text)) !== null;
}

export function removeItems(area: StorageArea, isMatch: (name: string) => boolean): void {
  accessStorage(area, (storage) => {
    for (const key of Object.keys(storage)) {
      if (key.startsWith(PREFIX) && isMatch(key.slice(PREFIX.length))) storage.removeItem(key);
    }
  });
}

export function readJson<T>(name: string): T | null {
  try {
    return JSON.parse(readItem("sessionStorage", name) ?? readItem("localStorage", name) ?? "null");
  } catch {
    return null;
  }
}

/** Returns whether `value` was stored in both areas. */
export function writeJson(name: string, value: unknown): boolean {
  const text = JSON.stringify(value);
  return STORAGE_AREAS.every((area) => writeItem(area, name, text));
}

/** A display setting. All API keys share it and it survives a sign-out, so user data belongs in session.ts. */
export function createPreference<T>(name: string, initial: T): Signal<T> {
  const preference = signal(readJson<T>(name) ?? initial);
  preference.subscribe((value) => writeJson(name, value));
  return preference;
}

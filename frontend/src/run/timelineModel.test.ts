import { expect, test } from "vitest";
import { findEventAt, buildLanePath, groupBySite, getSpan, type TimelineEvent, sumEvents } from "./timelineModel";

const events = Array.from({ length: 100_000 }, (_, start): TimelineEvent => {
  const kind = start < 50_000 ? "to_device" : "to_host";
  return { kind, name: "a", bytes: 8, grid: null, block: null, start, seconds: 1, file: "f", line: 1 + (start % 2) };
});
const totalSpan = getSpan(events);

test("adjacent events are drawn as one bar", () => {
  expect(totalSpan).toEqual({ start: 0, end: 100_000 });
  expect(buildLanePath(events, "to_device", totalSpan)).toBe("M0 0H501V1H0Z");
  expect(buildLanePath(events, "launch", totalSpan)).toBe("");
  expect(findEventAt(events, 0.25, totalSpan)?.start).toBe(24_999);
});

test("totals are grouped by kind and by line", () => {
  expect(sumEvents(events, "to_host")).toEqual({ count: 50_000, bytes: 400_000, seconds: 50_000 });
  expect(groupBySite(events).map(({ first, bytes }) => `${first.kind} ${first.line} ${bytes}`)).toEqual([
    "to_device 1 200000",
    "to_device 2 200000",
    "to_host 1 200000",
    "to_host 2 200000",
  ]);
});

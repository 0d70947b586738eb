import { useMemo, useState } from "preact/hooks";
import type { Schemas } from "../api/types";
import { Extents } from "../kernels/Extents";
import { SourceLine } from "../kernels/SourceLine";
import { formatBytes, formatSeconds } from "../ui/format";
import { Pager, usePaged } from "./Pager";
import { TimelineChart } from "./TimelineChart";
import { KIND_NAMES, type Site, groupBySite, formatStartTime, type TimelineEvent } from "./timelineModel";

const PAGE_SIZE = 25;

function Size({ event, bytes }: { event: TimelineEvent; bytes: number }) {
  if (!event.grid || !event.block) return <span title={`${bytes.toLocaleString()} bytes`}>{formatBytes(bytes)}</span>;
  return (
    <>
      <span class="muted">grid</span> <Extents sizes={event.grid} /> <span class="muted">block</span>{" "}
      <Extents sizes={event.block} />
    </>
  );
}

function Row({ site, lead, selected }: { site: Site; lead: string; selected: boolean }) {
  const { first: event, count, bytes, seconds } = site;
  return (
    <tr class={selected ? "chosen" : undefined}>
      <td class="number muted">{lead}</td>
      <td class={event.kind}>{KIND_NAMES[event.kind]}</td>
      <td class="name mono">{event.name || <span class="muted">no name</span>}</td>
      <td class="number">{(count === 1 || event.kind !== "launch") && <Size event={event} bytes={bytes} />}</td>
      <td class="number">{formatSeconds(seconds)}</td>
      <td>
        <SourceLine file={event.file} line={event.line} />
      </td>
    </tr>
  );
}

const createSingleEventSite = (event: TimelineEvent): Site => ({
  first: event,
  count: 1,
  bytes: event.bytes,
  seconds: event.seconds,
});

function Events({ events }: { events: TimelineEvent[] }) {
  const [byLine, setByLine] = useState(false);
  const [zoomed, setZoomed] = useState(false);
  const [selected, setSelected] = useState<TimelineEvent>();
  const sites = useMemo(() => (byLine ? groupBySite(events) : []), [byLine, events]);
  const inOrder = usePaged(events.length, PAGE_SIZE);
  const grouped = usePaged(sites.length, PAGE_SIZE);
  const page = events.slice(inOrder.start, inOrder.end);
  const isPaged = !byLine && events.length > PAGE_SIZE;

  function selectEvent(event: TimelineEvent | undefined) {
    setByLine(false);
    setSelected(event);
    if (event) inOrder.show(events.indexOf(event));
  }

  return (
    <>
      <TimelineChart
        events={events}
        drawn={isPaged && zoomed ? page : events}
        framed={isPaged && !zoomed ? page : undefined}
        onSelect={selectEvent}
      />
      <div class="timeline-controls">
        <label>
          <input type="checkbox" checked={byLine} onChange={(event) => setByLine(event.currentTarget.checked)} />
          Sum by source line
        </label>
        {isPaged && (
          <label>
            <input type="checkbox" checked={zoomed} onChange={(event) => setZoomed(event.currentTarget.checked)} />
            Zoom to the page
          </label>
        )}
        <Pager paged={byLine ? grouped : inOrder} noun={byLine ? "sums" : "events"} />
      </div>
      <table class="table events" aria-label="Copies and launches">
        <thead>
          <tr>
            <th class="number">{byLine ? "Count" : "Start"}</th>
            <th>What</th>
            <th>Name</th>
            <th class="number">Size</th>
            <th class="number">Time</th>
            <th>Source</th>
          </tr>
        </thead>
        <tbody>
          {(byLine ? sites.slice(grouped.start, grouped.end) : page.map(createSingleEventSite)).map((site, index) => {
            const lead = byLine ? `${site.count.toLocaleString()}×` : formatStartTime(site.first.start);
            return <Row key={index} site={site} lead={lead} selected={!byLine && site.first === selected} />;
          })}
        </tbody>
      </table>
    </>
  );
}

export function Timeline({ run }: { run: Schemas["RunResult"] }) {
  const { timeline, launches, device } = run;
  return (
    <section class="timeline" aria-label="Timeline">
      <h2>
        Timeline{" "}
        {device === "emulator" && <span class="muted">with the emulator's times, which say nothing about a GPU</span>}
      </h2>
      {run.timeline_truncated && (
        <p class="warning">Only the first {timeline.length.toLocaleString()} events are recorded and summed.</p>
      )}
      {timeline.length ? (
        <Events events={timeline} />
      ) : (
        <p class="muted">
          {launches.length
            ? "The version that made this job recorded no timeline. Run it again to get one."
            : "Nothing was copied or launched. Check that the function reaches a compute construct."}
        </p>
      )}
    </section>
  );
}

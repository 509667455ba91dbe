/** The part of the timeline that is in view, the selected zone, and the ways to move both. */

import { useMemo } from "react";

import { queryClient, queryOptions, useApi, useSelectionParams } from "../../api/client";
import type { Answer, Query } from "../../api/client";
import type { Outline, Place, ShownLaunch, ShownZone, ZoneId } from "../../api/generated/timeline";
import { setParams, useFlag, useNumber, useText } from "../../state/address";
import { NO_LAUNCH } from "../../state/launch";
import type { Params } from "../../state/address";
import { useRange } from "../../state/shared";
import { useAxis } from "../../ui/plane/axis";
import type { Axis, Span } from "../../ui/plane/axis";
import { layOut, NODE_HEAD, placeName, rowsBetween } from "./rows";
import type { TrackRow } from "./rows";

export const NARROWEST = 20;
/** The last pixels of a row do not bring its chip into view. */
const TOP_SLACK = 4;

/** What every request of the page says. */
export function useFilters(): Query<"timeline/outline"> {
  const [[idle], [risc], [search]] = [useFlag("idle"), useText("risc"), useText("search")];
  return { ...useRange(), idle, risc, search: search.trim() };
}

export interface View {
  rows: TrackRow[];
  /** Whose launches are named: the address's while it is in view, and else that at the top. */
  chip: number | undefined;
  time: Required<Axis>;
  /** It counts pixels. */
  down: Required<Axis>;
  selected: { data: ShownZone | undefined; error: Error | null };
  select: (id: ZoneId | null) => void;
  /** Selects a zone and brings it into view; `closely` also if it is in view already. */
  showZone: (zone: ShownZone, closely?: boolean) => void;
  showLaunch: (launch: ShownLaunch | null, push?: boolean) => void;
  scrollTo: (row: TrackRow | undefined) => void;
  showNode: (place: Place) => void;
  /** Asks the server once, with the page's filters. */
  ask: <R extends "timeline/step" | "timeline/launch" | "timeline/zone">(
    route: R,
    query: Params,
  ) => Promise<Answer<R>>;
}

export function useView(outline: Outline, [start, end]: Span, height: number): View {
  const [filters, selection] = [useFilters(), useSelectionParams()];
  const risc = filters.risc ?? "";
  const rows = useMemo(() => layOut(outline.tracks, risc), [outline.tracks, risc]);
  const time = useAxis("time", [start, Math.max(end, start + NARROWEST)], NARROWEST);
  const bounds: Span = [0, Math.max(height, rows.at(-1)?.bottom ?? 0)];
  const stored = useAxis("rows", bounds, 1);
  const within = (top: number) => Math.round(Math.max(0, Math.min(top, bounds[1] - height)));
  const top = within(stored.view[0]);
  const scroll = (top: number) => stored.onChange([within(top), within(top) + height]);

  const [named] = useNumber("chip");
  const chips = rowsBetween(rows, top + TOP_SLACK, top + height).map((row) => row.track.place.chip);
  const chip = chips.find((chip) => chip === named) ?? chips[0];

  const [zone] = useText("zone");
  const [, lane, ordinal] = /^(\d+)\.(\d+)$/.exec(zone)?.map(Number) ?? [];
  const enabled = lane !== undefined;
  const selected = useApi("timeline/zone", { idle: filters.idle, lane, ordinal }, { enabled });

  // A jump is written at once, so that Back undoes it.
  const jump = (params: Params, span: Span | null, to: number, push: boolean) => {
    const next = within(to);
    const place = { time: span?.join("_"), rows: next > 0 && `${next}_${next + height}` };
    setParams({ ...params, ...place }, { push });
  };
  const around = (from: number, to: number, margin: number): Span => {
    const room = Math.max(NARROWEST / 2, Math.round((to - from) * margin));
    return [Math.max(start, from - room), Math.min(end, to + room)];
  };
  return {
    rows,
    chip,
    time,
    down: { bounds, view: [top, top + height], least: height, onChange: ([to]) => scroll(to) },
    selected,
    select: (id) => setParams({ zone: id && `${id.lane}.${id.ordinal}` }),
    showZone: ({ zone: { id, at, cycles, track }, launch }, closely = false) => {
      const [[from, to], length] = [time.view, cycles ?? 0];
      const isSeen = at >= from && at + length <= to && (!length || length > (to - from) / 400);
      const span = isSeen && !closely ? time.view : around(at, at + length, closely ? 0.15 : 6);
      const row = rows.find((row) => row.index === track);
      const isInView = !row || (row.top >= top && row.bottom <= top + height);
      jump(
        {
          zone: `${id.lane}.${id.ordinal}`,
          ...(outline.chips > 1 && { ...NO_LAUNCH, chip: launch.chip }),
        },
        span,
        isInView ? top : row.top - height / 4,
        closely,
      );
    },
    showLaunch: (launch, push = true) => {
      const shown = rows.find((row) => row.bottom > top)?.track.place.chip;
      const isElsewhere = launch && launch.chip !== shown;
      const row = isElsewhere
        ? rows.find((row) => row.track.place.chip === launch.chip)
        : undefined;
      const span = launch && around(launch.from, launch.to, 0.01);
      jump(
        {
          ...NO_LAUNCH,
          launch: launch?.launch,
          chip: outline.chips > 1 ? launch?.chip : null,
          ...(push && { zone: null }),
        },
        span,
        row ? row.top - NODE_HEAD : top,
        push,
      );
    },
    scrollTo: (row) => scroll(row ? row.top - NODE_HEAD : 0),
    showNode: (place) => {
      const row = rows.find((row) => placeName(row.track.place, 2) === placeName(place, 2));
      if (row) scroll(row.top - NODE_HEAD);
    },
    ask: (route, query) =>
      queryClient.fetchQuery(
        queryOptions(route, { ...selection, ...(filters as Params), ...query }),
      ),
  };
}

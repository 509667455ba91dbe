/** The canvas, which fetches what is in view. */

import { useCallback, useMemo } from "react";
import type { ReactNode } from "react";

import type { Outline, ShownZone } from "../../api/generated/timeline";
import { useLatest } from "../../api/latest";
import { count } from "../../format";
import { useFollowing } from "../../state/shared";
import { Plane } from "../../ui/plane/Plane";
import type { Frame, Point } from "../../ui/plane/Plane";
import { Problem } from "../../ui/states";
import { drawTimeline } from "./draw";
import { placeName, rowsBetween } from "./rows";
import { headOf, hitAt, sceneOf } from "./scene";
import type { Hit, Scene } from "./scene";
import { bothWays } from "./time";
import styles from "./Timeline.module.css";
import { useFilters } from "./view";
import type { View } from "./view";

const NAMES_WIDTH = 96;
/** Windows start and end at multiples of these, so that a small move needs no new one. */
const CELL_STEP = 128;
const PIXEL_STEP = 120;
const NOTHING: Scene = { lanes: new Map(), path: [], launches: [], stretches: [], gap: 0 };

interface Props {
  outline: Outline;
  view: View;
  width: number;
  onOpen: (zone: ShownZone) => void;
}

export function Lanes({ outline, view, width, onOpen }: Props): ReactNode {
  const { idle, risc, search } = useFilters();
  const [[from, to], [top, bottom]] = [view.time.view, view.down.view];
  const rows = useMemo(() => rowsBetween(view.rows, top, bottom), [view.rows, top, bottom]);
  const cell =
    2 ** Math.max(0, Math.round(Math.log2((to - from) / Math.max(1, width - NAMES_WIDTH))));
  const outwards = (low: number, high: number, step: number) =>
    [
      Math.max(0, Math.floor(low / step - 0.5)) * step,
      Math.ceil(high / step + 0.5) * step,
    ] as const;
  const [start, end] = outwards(from, to, cell * CELL_STEP);
  const near = rowsBetween(view.rows, ...outwards(top, bottom, PIXEL_STEP));
  const window = useLatest(
    "timeline/window",
    {
      ...{ idle, risc, search, from: start, to: end, cells: (end - start) / cell },
      ...{ first_track: near[0]?.index, last_track: near.at(-1)?.index },
      chip: view.chip,
    },
    width > 0,
  );
  const scene = useMemo(() => (window.data ? sceneOf(window.data) : NOTHING), [window.data]);

  const { clock_mhz: clock, chips, tracks } = outline;
  const margin = useMemo(() => [headOf(outline), 0, 0, NAMES_WIDTH] as const, [outline]);
  const [selected, isFollowed] = [view.selected.data, useFollowing().isTouchedBy];
  const [isSearching, height] = [Boolean(search), view.down.bounds[1]];
  const draw = useCallback(
    (context: CanvasRenderingContext2D, frame: Frame) => {
      const drawing = { scene, rows, tracks, clock, chips, height, isSearching, isFollowed };
      drawTimeline(context, frame, { ...drawing, selected: selected?.zone });
    },
    [scene, rows, tracks, clock, chips, height, isSearching, isFollowed, selected],
  );
  const isSelected = (hit: Hit) =>
    "piece" in hit &&
    hit.lane.lane === selected?.zone.id.lane &&
    hit.piece.ordinal === selected.zone.id.ordinal;

  const tip = (point: Point, frame: Frame): ReactNode => {
    const hit = hitAt(point, frame, scene, rows);
    if (!hit) return null;
    if ("launch" in hit) return `${hit.launch.name} · ${bothWays(hit.launch.cycles, clock)}`;
    if ("leg" in hit) {
      const { thread, legs, from, to } = hit.leg;
      const place = thread && tracks[thread.track]?.place;
      return (
        <>
          <b>
            {legs > 1 ? `${count(legs)} stretches, the longest in ${thread?.name}` : thread?.name}
          </b>
          {legs === 1 && ` ${bothWays(to - from, clock)}`}
          <p className="quiet">{place && placeName(place, chips)} · click to go there</p>
        </>
      );
    }
    const { label, zones, from, to } = hit.piece;
    return (
      <>
        <b>{zones > 1 ? `${count(zones)} zones` : label?.name}</b>
        {zones === 1 && to > from && ` ${bothWays(to - from, clock)}`}
        {zones > 1 && label && <p>The longest is {label.name}</p>}
        {label?.code && <pre className="clip">{label.code}</pre>}
        <p className="quiet">
          {hit.row.track.risc} · {placeName(hit.row.track.place, chips)}
          {zones > 1 && " · click to zoom in"}
          {isSelected(hit) && label?.line && " · click again for its source"}
        </p>
      </>
    );
  };
  const onPick = (point: Point, frame: Frame) => {
    const hit = hitAt(point, frame, scene, rows);
    if (!hit) return view.select(null);
    if ("launch" in hit) return view.showLaunch(hit.launch);
    if ("leg" in hit) {
      const track = hit.leg.thread && tracks[hit.leg.thread.track];
      return track && view.showNode(track.place);
    }
    if (selected && isSelected(hit)) return onOpen(selected);
    const { ordinal } = hit.piece;
    if (ordinal !== undefined) return view.select({ lane: hit.lane.lane, ordinal });
    const [at, half] = [frame.x.invert(point.x), (to - from) / 16];
    view.time.onChange([at - half, at + half]);
  };
  if (window.error) return <Problem error={window.error} />;
  return (
    <div className={styles.lanes} aria-busy={window.isBehind} data-testid="lanes">
      <Plane
        label="Zones"
        x={view.time}
        y={view.down}
        scrolls
        margin={margin}
        {...{ draw, tip, onPick }}
      />
    </div>
  );
}

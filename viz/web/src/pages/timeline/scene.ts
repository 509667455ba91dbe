/** An answer of the server's as pieces to draw, and what lies under a point. */

import type {
  LaneWindow,
  Outline,
  PathThread,
  ShownLaunch,
  Window,
  ZoneLabel,
} from "../../api/generated/timeline";
import { series } from "../../state/theme";
import type { Frame, Point } from "../../ui/plane/Plane";
import type { LaneRow, TrackRow } from "./rows";

/** Where the strips above the lanes end: the times, the launches, and any critical path. */
export const RULER = 18;
export const LAUNCHES = RULER + 20;

export function headOf(outline: Outline): number {
  return LAUNCHES + (outline.has_critical_path ? 20 : 0);
}

export const PATH_COLOR = "series-4";

/** A zone, or several that were merged. */
export interface Piece {
  from: number;
  to: number;
  label: Named | undefined;
  wanted: boolean;
  /** Only a single zone has one. */
  ordinal?: number;
  zones: number;
  filled: number;
}

export interface Named extends ZoneLabel {
  text: string;
  color: string;
}

/** A stretch of the critical path, or several that were merged into the longest. */
export interface Leg {
  from: number;
  to: number;
  thread: PathThread | undefined;
  legs: number;
}

export interface Scene extends Pick<Window, "launches" | "stretches" | "gap"> {
  lanes: Map<number, Piece[]>;
  path: Leg[];
}

export const KIND_COLORS = {
  frame: "faint",
  work: "series-0",
  buffer_wait: "line-strong",
  noc_wait: "series-1",
  cut: "bad",
};

function named(label: ZoneLabel): Named {
  const { kind, name, line, code } = label;
  const isLine = kind !== "named" && code !== null;
  const call = /_cb_(\w+)$/.exec(name)?.[1];
  const implied = call && !code?.includes(call) ? `${call} · ` : "";
  return {
    ...label,
    text: isLine ? `L${line} ${implied}${code}` : name.replace(/^ttl_(?=.)/, ""),
    color: kind === "named" ? series(name) : KIND_COLORS[kind],
  };
}

function pathOf({ grid, critical_path: path }: Window): Leg[] {
  const threads = new Map(path?.threads);
  const leg = (start: number, length: number, label: number, legs: number) => ({
    from: grid.from + start,
    to: grid.from + start + length,
    thread: threads.get(label),
    legs,
  });
  const { zones = [], blocks = [] } = path?.legs ?? {};
  return [
    ...blocks.map(([at, cells, label, legs]) =>
      leg(at * grid.cell, cells * grid.cell, label, legs),
    ),
    ...zones.map(([start, cycles, label]) => leg(start, cycles, label, 1)),
  ];
}

export function sceneOf(window: Window): Scene {
  const { grid, lanes, labels, launches, stretches, gap } = window;
  const known = new Map(labels.map(([at, label, wanted]) => [at, { label: named(label), wanted }]));
  const piecesOf = ({ zones, blocks }: LaneWindow): Piece[] => [
    ...blocks.map(([first, cells, label, zones, percent, wanted]) => ({
      from: grid.from + first * grid.cell,
      to: grid.from + (first + cells) * grid.cell,
      label: known.get(label)?.label,
      wanted: wanted === 1,
      zones,
      filled: percent / 100,
    })),
    ...zones.map(([start, cycles, label, ordinal]) => ({
      from: grid.from + start,
      to: grid.from + start + cycles,
      label: known.get(label)?.label,
      wanted: known.get(label)?.wanted ?? false,
      ordinal,
      zones: 1,
      filled: 1,
    })),
  ];
  return {
    lanes: new Map(lanes.map((lane) => [lane.lane, piecesOf(lane)])),
    path: pathOf(window),
    launches,
    stretches,
    gap,
  };
}

export type Hit =
  { launch: ShownLaunch } | { leg: Leg } | { row: TrackRow; lane: LaneRow; piece: Piece };

/** What is narrow can be hit from this many pixels away. */
const REACH = 3;

export function hitAt(point: Point, frame: Frame, scene: Scene, rows: TrackRow[]): Hit | null {
  const nearest = <T extends { from: number; to: number }>(items: T[] = []): T | undefined => {
    const distance = (item: T) =>
      Math.max(frame.x(item.from) - point.x, point.x - frame.x(item.to));
    const near = items.filter((item) => distance(item) <= REACH);
    return near.sort((a, b) => Math.max(0, distance(a)) - Math.max(0, distance(b)))[0];
  };
  if (point.x < frame.left || point.y < RULER) return null;
  if (point.y < LAUNCHES) {
    const launch = nearest(scene.launches);
    return launch ? { launch } : null;
  }
  if (point.y < frame.top) {
    const leg = nearest(scene.path);
    return leg ? { leg } : null;
  }
  const y = frame.y.invert(point.y);
  const row = rows.find((row) => y >= row.top && y < row.bottom);
  const lane = row?.lanes.find((lane) => y >= lane.top && y < lane.top + lane.height);
  const piece = lane && nearest(scene.lanes.get(lane.lane));
  return row && lane && piece ? { row, lane, piece } : null;
}

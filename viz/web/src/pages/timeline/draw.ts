/** Paints the timeline. */

import type { TrackRows, ZoneDetail } from "../../api/generated/timeline";
import { ticks } from "../../ui/plane/axis";
import { clipped, fitText } from "../../ui/plane/canvas";
import type { Box, Context } from "../../ui/plane/canvas";
import type { Frame } from "../../ui/plane/Plane";
import { NODE_HEAD, placeName } from "./rows";
import type { LaneRow, TrackRow } from "./rows";
import { LAUNCHES, PATH_COLOR, RULER } from "./scene";
import type { Piece, Scene } from "./scene";
import { duration, moment } from "./time";
import type { Clock } from "./time";

export interface Drawing {
  scene: Scene;
  /** Those in view. */
  rows: TrackRow[];
  tracks: TrackRows[];
  clock: Clock;
  chips: number;
  /** The height of all rows. */
  height: number;
  isSearching: boolean;
  selected: ZoneDetail | undefined;
  isFollowed: (operation: number) => boolean;
}

const TICK_SPACING = 110;
const LEAST_FOR_TEXT = 26;
const LEAST_FOR_NAME = 70;

export function drawTimeline(context: Context, frame: Frame, drawing: Drawing): void {
  const from = (left: number, top: number): Box => [
    left,
    top,
    frame.width - left,
    frame.height - top,
  ];
  clipped(context, from(0, frame.top), () => drawNames(context, frame, drawing));
  clipped(context, from(frame.left, 0), () => {
    drawRuler(context, frame, drawing);
    drawLaunches(context, frame, drawing);
    drawPath(context, frame, drawing);
  });
  clipped(context, from(frame.left, frame.top), () => {
    for (const lane of drawing.rows.flatMap((row) => row.lanes)) {
      drawLane(context, frame, lane, drawing);
    }
    underlinePath(context, frame, drawing);
  });
  const room = frame.bottom - frame.top;
  if (drawing.height > room) {
    const thumb = Math.max(16, (room * room) / drawing.height);
    const top = frame.top + ((room - thumb) * frame.y.invert(frame.top)) / (drawing.height - room);
    context.fillStyle = frame.colors("faint");
    context.fillRect(frame.left - 6, top, 3, thumb);
  }
  context.fillStyle = frame.colors("quiet");
  context.fillText(drawing.clock ? "Time" : "Cycles", 4, RULER / 2);
  context.fillText("Launch", 4, (RULER + LAUNCHES) / 2);
  if (frame.top > LAUNCHES) context.fillText("Critical path", 4, (LAUNCHES + frame.top) / 2);
}

function drawNames(context: Context, frame: Frame, { rows, chips }: Drawing): void {
  const heading = (row: TrackRow, top: number) => {
    context.fillStyle = frame.colors("panel");
    context.fillRect(0, top, frame.left, NODE_HEAD - 2);
    context.fillStyle = frame.colors("text");
    fitText(context, placeName(row.track.place, chips), 4, top + NODE_HEAD / 2, frame.left - 6);
  };
  for (const row of rows) {
    const top = Math.round(frame.y(row.top));
    if (row.startsNode) {
      context.fillStyle = frame.colors("panel");
      context.fillRect(0, top - NODE_HEAD, frame.width, NODE_HEAD - 2);
      heading(row, top - NODE_HEAD);
    }
    context.fillStyle = frame.colors(row.track.cut ? "bad" : "quiet");
    const name = row.track.risc + (row.track.cut ? " (cut)" : "");
    fitText(context, name, 10, (top + frame.y(row.bottom) - 2) / 2, frame.left - 14);
  }
  // The node at the top keeps its name in view.
  const [first] = rows;
  const next = rows.find((row) => row !== first && row.startsNode);
  if (first && (!first.startsNode || frame.y(first.top) - NODE_HEAD < frame.top)) {
    heading(first, Math.min(frame.top, next ? frame.y(next.top) - 2 * NODE_HEAD : frame.top));
  }
}

function drawRuler(context: Context, frame: Frame, { scene, clock }: Drawing): void {
  const [from, to] = [frame.x.invert(frame.left), frame.x.invert(frame.right)];
  // Ticks are round in nanoseconds, or without a clock in cycles.
  const unit = clock ? clock / 1000 : 1;
  const [a = 0, b = 1] = ticks([0, (to - from) / unit], (frame.right - frame.left) / TICK_SPACING);
  const step = (b - a) * unit;
  let taken = -Infinity;
  const label = (text: string, x: number) => {
    const width = context.measureText(text).width;
    if (x < taken || x + width > frame.width) return;
    context.fillStyle = frame.colors("line");
    context.fillRect(Math.round(x), 2, 1, frame.height);
    context.fillStyle = frame.colors("quiet");
    context.fillText(text, x + 4, RULER / 2);
    taken = x + width + 14;
  };
  for (const { at, time, length, idle } of scene.stretches) {
    const [start, end] = [time + Math.max(0, from - at), time + Math.min(length, to - at)];
    const x = (moment: number) => frame.x(at + moment - time);
    const [left, right] = [x(time + length), x(time + length + scene.gap)];
    const remark = idle === null || right - left < 6 ? "" : `${duration(idle, clock)} gap`;
    const remarkAt = (left + right - context.measureText(remark).width) / 2;
    const hasRoom = remark !== "" && remarkAt - x(start) > TICK_SPACING;
    if (at >= from) label(moment(time, time ? Math.min(step, length) / 10 : step, clock), x(time));
    for (let tick = Math.ceil(start / step) * step; tick <= end; tick += step) {
      if (hasRoom && x(tick) > remarkAt - 70) break;
      label(moment(tick, step, clock), x(tick));
    }
    if (idle === null || right - left < 2) continue;
    context.fillStyle = frame.colors("warn-soft");
    context.fillRect(left, RULER, right - left, frame.height);
    if (hasRoom && remarkAt >= taken) {
      context.fillStyle = frame.colors("warn");
      context.fillText(remark, remarkAt, RULER / 2);
      taken = remarkAt + context.measureText(remark).width + 8;
    }
  }
}

/** Its left edge and width on screen, of at least a pixel. */
function extent(frame: Frame, { from, to }: { from: number; to: number }): [number, number] {
  const left = Math.round(Math.max(frame.left - 2, frame.x(from)));
  const width = Math.round(Math.min(frame.right + 2, frame.x(to))) - left;
  return [left, width < 0 ? 0 : Math.max(1, width > 3 ? width - 1 : width)];
}

function drawLaunches(context: Context, frame: Frame, drawing: Drawing): void {
  for (const launch of drawing.scene.launches) {
    const [left, width] = extent(frame, launch);
    const isFollowed = launch.operation !== null && drawing.isFollowed(launch.operation);
    context.fillStyle = frame.colors(isFollowed ? "followed-soft" : "accent-soft");
    context.fillRect(left, RULER + 1, width, LAUNCHES - RULER - 3);
    context.fillStyle = frame.colors(isFollowed ? "followed" : "accent");
    if (isFollowed) context.fillRect(left, LAUNCHES - 4, width, 2);
    if (width < LEAST_FOR_NAME) continue;
    const text = `${launch.name} · ${duration(launch.cycles, drawing.clock)}`;
    fitText(context, text, left + 5, (RULER + LAUNCHES) / 2, width - 8);
  }
}

function drawPath(context: Context, frame: Frame, { scene, tracks, chips }: Drawing): void {
  for (const leg of scene.path) {
    const [left, width] = extent(frame, leg);
    context.fillStyle = frame.colors(PATH_COLOR);
    context.globalAlpha = width < 3 ? 0.85 : 0.5;
    context.fillRect(left, LAUNCHES, width, frame.top - LAUNCHES - 3);
    context.globalAlpha = 1;
    const place = leg.thread && tracks[leg.thread.track]?.place;
    if (!place || leg.legs > 1 || width < LEAST_FOR_TEXT) continue;
    context.fillStyle = frame.colors("text");
    const where = width > 2 * LEAST_FOR_NAME ? ` · ${placeName(place, chips)}` : "";
    const middle = (LAUNCHES + frame.top) / 2 - 1;
    fitText(context, `${leg.thread?.name}${where}`, left + 4, middle, width - 6);
  }
}

/** The path knows a compute thread as one, so all three of its RISCs are marked. */
function underlinePath(context: Context, frame: Frame, { scene, rows, tracks }: Drawing): void {
  const threadOf = ({ place, risc }: TrackRows) => placeName(place, 2) + risc.split("_")[0];
  const threads = rows.map((row) => [threadOf(row.track), row] as const);
  context.fillStyle = frame.colors(PATH_COLOR);
  for (const leg of scene.path) {
    const track = leg.thread && tracks[leg.thread.track];
    const [[left, width], own] = [extent(frame, leg), track && threadOf(track)];
    for (const [thread, row] of threads) {
      if (thread !== own) continue;
      context.fillRect(left, Math.round(frame.y(row.bottom)) - 4, width, 3);
    }
  }
}

function drawLane(context: Context, frame: Frame, lane: LaneRow, drawing: Drawing): void {
  const [top, height] = [Math.round(frame.y(lane.top)), lane.height - 1];
  const isDimmed = (piece: Piece) => drawing.isSearching && !piece.wanted;
  const roomy: [Piece, number, number][] = [];
  let color = "";
  for (const piece of drawing.scene.lanes.get(lane.lane) ?? []) {
    const [left, width] = extent(frame, piece);
    if (width === 0) continue;
    const own = lane.isBareKernel ? "series-0" : (piece.label?.color ?? "faint");
    const token = drawing.isSearching && piece.wanted ? "heat" : own;
    if (token !== color) context.fillStyle = frame.colors((color = token));
    const isCut = piece.label?.kind === "cut";
    const strength = isCut ? 0.2 : width < 3 ? 0.85 : 0.62;
    context.globalAlpha = isDimmed(piece) ? 0.16 : strength * (0.45 + 0.55 * piece.filled);
    const isMark = piece.from === piece.to;
    context.fillRect(left - Number(isMark), top, isMark ? 3 : width, height);
    if (isCut) {
      context.globalAlpha = 1;
      context.fillRect(left, top, Math.min(2, width), height);
    }
    if (width >= LEAST_FOR_TEXT && height > 10) roomy.push([piece, left, width]);
  }
  for (const [piece, left, width] of roomy) {
    if (piece.zones > 1 || !piece.label) continue;
    context.globalAlpha = isDimmed(piece) ? 0.45 : 1;
    context.fillStyle = frame.colors(piece.label.kind === "cut" ? "bad" : "text");
    const { text, line, kind } = piece.label;
    const isTight = width < LEAST_FOR_NAME && line !== null && kind !== "named";
    fitText(context, isTight ? `L${line}` : text, left + 3, top + height / 2 + 0.5, width - 4);
  }
  context.globalAlpha = 1;
  const { selected } = drawing;
  if (selected?.id.lane !== lane.lane) return;
  const [left, width] = extent(frame, {
    from: selected.at,
    to: selected.at + (selected.cycles ?? 0),
  });
  context.strokeStyle = frame.colors("text");
  context.lineWidth = 2;
  if (width > 0) context.strokeRect(left - 1, top, width + 2, height);
}

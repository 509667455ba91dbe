/** Paints the timeline. */

import type { ZoneDetail } from "../../api/generated/timeline";
import { ticks } from "../../ui/plane/axis";
import { clipped, fitText } from "../../ui/plane/canvas";
import type { Box, Context } from "../../ui/plane/canvas";
import type { Frame } from "../../ui/plane/Plane";
import { NODE_HEAD, placeName } from "./rows";
import type { LaneRow, TrackRow } from "./rows";
import { HEAD, RULER } from "./scene";
import type { Piece, Scene } from "./scene";
import { duration, moment } from "./time";
import type { Clock } from "./time";

export interface Drawing {
  scene: Scene;
  /** Those in view. */
  rows: TrackRow[];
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
  clipped(context, from(0, HEAD), () => drawNames(context, frame, drawing));
  clipped(context, from(frame.left, 0), () => {
    drawRuler(context, frame, drawing);
    drawLaunches(context, frame, drawing);
  });
  clipped(context, from(frame.left, HEAD), () => {
    for (const lane of drawing.rows.flatMap((row) => row.lanes)) {
      drawLane(context, frame, lane, drawing);
    }
  });
  const room = frame.bottom - HEAD;
  if (drawing.height > room) {
    const thumb = Math.max(16, (room * room) / drawing.height);
    const top = HEAD + ((room - thumb) * frame.y.invert(HEAD)) / (drawing.height - room);
    context.fillStyle = frame.colors("faint");
    context.fillRect(frame.left - 6, top, 3, thumb);
  }
  context.fillStyle = frame.colors("quiet");
  context.fillText(drawing.clock ? "Time" : "Cycles", 4, RULER / 2);
  context.fillText("Launch", 4, (RULER + HEAD) / 2);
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
  if (first && (!first.startsNode || frame.y(first.top) - NODE_HEAD < HEAD)) {
    heading(first, Math.min(HEAD, next ? frame.y(next.top) - 2 * NODE_HEAD : HEAD));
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
    context.fillRect(left, RULER + 1, width, HEAD - RULER - 3);
    context.fillStyle = frame.colors(isFollowed ? "followed" : "accent");
    if (isFollowed) context.fillRect(left, HEAD - 4, width, 2);
    if (width < LEAST_FOR_NAME) continue;
    const text = `${launch.name} · ${duration(launch.cycles, drawing.clock)}`;
    fitText(context, text, left + 5, (RULER + HEAD) / 2, width - 8);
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

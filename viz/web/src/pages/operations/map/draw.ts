/** Draws a bank: addresses across, and a lane for each moment. */

import type { BankMap, Lane } from "../../../api/generated/operations";
import { atLeast, exactBytes } from "../../../format";
import { ticks } from "../../../ui/plane/axis";
import { clipped } from "../../../ui/plane/canvas";
import type { Context } from "../../../ui/plane/canvas";
import type { Frame } from "../../../ui/plane/Plane";
import { CIRCULAR, colourOf } from "./colours";
import type { Colouring } from "./colours";
import { stageName } from "./items";
import type { Item } from "./items";

export const MARGIN = [2, 2, 20, 108] as const;
const [LANE, WANTED_LANE, SPACE] = [40, 24, 6];

export interface Row {
  lane: Lane;
  items: Item[];
  top: number;
}

export interface Picture {
  map: BankMap;
  rows: Row[];
  chosen: Lane | undefined;
  colouring: Colouring;
  marksLate: boolean;
  isFollowed: (buffer: number) => boolean;
  address: (address: number) => string;
}

/** Each lane's top, and the height of the whole. What was wanted goes under the failure's lane. */
export function stack(map: BankMap): { tops: number[]; height: number } {
  let y: number = MARGIN[0];
  const tops = map.lanes.map(({ stage }) => {
    const top = y;
    y += LANE + SPACE + (stage === "failure" && map.wanted ? WANTED_LANE + SPACE : 0);
    return top;
  });
  return { tops, height: y - SPACE + MARGIN[2] };
}

export function rowAt(rows: Row[], y: number): Row | undefined {
  return rows.find(({ top }) => y >= top && y <= top + LANE);
}

/** What is drawn last lies on top, and a buffer too thin to point at is found from nearby. */
export function itemAt({ items }: Row, x: number, frame: Frame): Item | undefined {
  const within = (slack: number) => (item: Item) =>
    x >= frame.x(item.start) - slack && x <= frame.x(item.end) + slack;
  const exact = items.findLast(within(0));
  const near = exact?.block ? undefined : items.findLast((item) => item.block && within(3)(item));
  return x < frame.left ? undefined : (near ?? exact);
}

interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export function draw(context: Context, frame: Frame, picture: Picture): void {
  drawAxis(context, frame, picture);
  for (const row of picture.rows) {
    const { lane, top } = row;
    const quiet = frame.colors("quiet");
    context.textAlign = "left";
    context.fillStyle = lane === picture.chosen ? frame.colors("accent") : frame.colors("text");
    context.fillText(stageName(picture.map, lane.stage), 0, top + 13);
    context.fillStyle = quiet;
    context.fillText(atLeast(exactBytes(lane.bytes), lane.complete), 0, top + 28);
    if (lane.stage === "failure" && picture.map.wanted) {
      context.fillStyle = frame.colors("bad");
      context.fillText("Wanted", 0, top + LANE + SPACE + WANTED_LANE / 2);
    }
    clipped(context, [frame.left, 0, frame.right - frame.left, frame.height], () =>
      drawLane(context, frame, picture, row),
    );
  }
}

function drawAxis(context: Context, frame: Frame, { address }: Picture): void {
  const { left, right, bottom, x, colors } = frame;
  const base = address(16) === "16" ? 10 : 2;
  context.textAlign = "center";
  for (const tick of ticks([x.invert(left), x.invert(right)], (right - left) / 100, base)) {
    const half = context.measureText(address(tick)).width / 2;
    context.fillStyle = colors("line-strong");
    context.fillRect(Math.round(x(tick)), bottom, 1, 4);
    context.fillStyle = colors("quiet");
    if (x(tick) + half <= frame.width) context.fillText(address(tick), x(tick), bottom + 12);
  }
}

/** Cut to what is in view, so that labels stay in sight, and never too thin to see. */
function boxOf(frame: Frame, start: number, end: number, top: number, height: number): Box | null {
  const [from, to] = [frame.x(start), frame.x(end)];
  if (to < frame.left || from > frame.right) return null;
  const left = Math.min(Math.max(from, frame.left - 3), frame.right - 1);
  return { left, top, width: Math.max(1, Math.min(to, frame.right + 3) - left), height };
}

function drawLane(context: Context, frame: Frame, picture: Picture, row: Row): void {
  const { colors } = frame;
  const { map } = picture;
  context.fillStyle = colors("panel");
  context.fillRect(frame.left, row.top, frame.right - frame.left, LANE);
  const outlines: [Box, string][] = [];
  for (const item of row.items) {
    const box = boxOf(frame, item.start, item.end, row.top, LANE);
    if (!box) continue;
    const { block, kind } = item;
    const size = exactBytes(item.end - item.start);
    if (kind === "region") hatch(context, box, colors("line"));
    if (kind === "crowd") fill(context, box, colors("faint"));
    if (kind === "circular") fill(context, box, colors(CIRCULAR));
    if (block) {
      const mustGo = block.must_go && row.lane.stage === "failure";
      fill(context, box, colors(colourOf(block, picture.colouring)[0]));
      if (block.late && picture.marksLate) hatch(context, box, colors("series-1"));
      if (mustGo) outlines.push([box, "bad"]);
      if (picture.isFollowed(block.buffer)) outlines.push([box, "followed"]);
      const id = String(block.tensor_id ?? "");
      const names = [...(mustGo ? [`${item.name} must go`] : []), item.name, id];
      label(context, box, colors("text"), names, size);
    } else {
      label(
        context,
        box,
        colors(kind === "circular" ? "text" : "quiet"),
        kind === "circular" ? [item.name, "circular"] : [item.name],
        size,
      );
    }
  }
  for (const [{ left, top, width, height }, color] of outlines) {
    context.strokeStyle = colors(color);
    context.lineWidth = 2;
    context.strokeRect(left + 1, top + 1, Math.max(0, width - 2), height - 2);
  }
  if (row.lane.stage === "failure" && map.wanted) drawWanted(context, frame, map.wanted, row.top);
}

/** Draws it under the lane, with a shadow across whatever it would cover. */
function drawWanted(
  context: Context,
  frame: Frame,
  { start, end }: { start: number; end: number },
  laneTop: number,
): void {
  const box = boxOf(frame, start, end, laneTop + LANE + SPACE, WANTED_LANE);
  if (!box) return;
  const bad = frame.colors("bad");
  fill(context, box, bad, 0.2);
  const size = exactBytes(end - start);
  label(context, box, frame.colors("text"), [`${size} in one piece`, size]);
  context.strokeStyle = bad;
  context.lineWidth = 1;
  context.setLineDash([3, 3]);
  context.strokeRect(box.left + 0.5, laneTop + 0.5, box.width - 1, LANE + SPACE);
  context.setLineDash([]);
}

function fill(context: Context, box: Box, color: string, strength = 0.4): void {
  const { left, top, width, height } = box;
  context.fillStyle = context.strokeStyle = color;
  context.globalAlpha = width > 4 ? strength : 0.9;
  context.fillRect(left, top, width, height);
  context.globalAlpha = context.lineWidth = 1;
  if (width > 4) context.strokeRect(left + 0.5, top + 0.5, width - 1, height - 1);
}

function hatch(context: Context, { left, top, width, height }: Box, color: string): void {
  clipped(context, [left, top, width, height], () => {
    context.beginPath();
    for (let x = left - height; x < left + width; x += 7) {
      context.moveTo(x, top + height);
      context.lineTo(x + height, top);
    }
    context.strokeStyle = color;
    context.lineWidth = 1;
    context.stroke();
  });
}

/** The first of `names` that fits, and `size` under it if that does too. */
function label(context: Context, box: Box, color: string, names: string[], size?: string): void {
  if (box.width < 14) return;
  const fits = (text: string) => context.measureText(text).width + 6 <= box.width;
  const name = names.find(fits);
  const lines = name === undefined ? [] : size && fits(size) ? [name, size] : [name];
  context.fillStyle = color;
  context.textAlign = "center";
  lines.forEach((line, index) => {
    const y = box.top + box.height / 2 + 14 * (index - (lines.length - 1) / 2);
    context.fillText(line, box.left + box.width / 2, y);
  });
}

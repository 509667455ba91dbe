/** What the map and the usage chart both draw with. */

import type { Box, Context } from "../../ui/plane/canvas";
import type { Frame } from "../../ui/plane/Plane";

interface Extent {
  from: number;
  until: number;
  low: number;
  high: number;
}

/** Both planes have these margins, so that their operations line up. */
export const [LEFT, RIGHT] = [84, 4];

/** The box is in whole pixels, never less than one each way, and cut to just beyond the plot. */
export function boxOf(frame: Frame, { from, until, low, high }: Extent): Box | null {
  const [left, right, top, bottom] = [frame.x(from), frame.x(until), frame.y(high), frame.y(low)];
  if (right < frame.left || left > frame.right) return null;
  if (bottom < frame.top || top > frame.bottom) return null;
  const x = Math.min(Math.round(Math.max(left, frame.left - 4)), frame.right - 1);
  const y = Math.min(Math.round(Math.max(top, frame.top - 4)), frame.bottom - 1);
  const width = Math.round(Math.min(right, frame.right + 4)) - x;
  const height = Math.round(Math.min(bottom, frame.bottom + 4)) - y;
  return [x, y, Math.max(1, width), Math.max(1, height)];
}

export function plotOf({ left, top, right, bottom }: Frame): Box {
  return [left, top, right - left, bottom - top];
}

/** Returns as much of `text` as fits, or nothing if that would be a stump. */
export function fitted(context: Context, text: string, room: number): string {
  const width = context.measureText(text).width;
  if (width <= room) return text;
  const kept = Math.floor((text.length * room) / width) - 2;
  return kept >= 8 ? `${text.slice(0, kept)}…` : "";
}

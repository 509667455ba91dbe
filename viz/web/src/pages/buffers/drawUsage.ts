/** Bytes in use by kind, the capacity, the largest free block, and the operation axis. */

import type { Column, MapOutline } from "../../api/generated/buffers";
import { bytes } from "../../format";
import { ticks } from "../../ui/plane/axis";
import { clipped } from "../../ui/plane/canvas";
import type { Context } from "../../ui/plane/canvas";
import type { Frame } from "../../ui/plane/Plane";
import { plotOf } from "./canvas";
import { KINDS } from "./paints";

/** The capacity is on the chart unless that would flatten everything else. */
export function showsCapacity({ capacity, peak }: MapOutline): boolean {
  return capacity !== null && (peak?.usage.bytes ?? 0) >= capacity / 8;
}

export function usageCeiling(outline: MapOutline): number {
  const capacity = showsCapacity(outline) ? (outline.capacity ?? 0) : 0;
  return Math.max(1, capacity, outline.peak?.usage.bytes ?? 0) * 1.02;
}

export function drawUsage(
  context: Context,
  frame: Frame,
  outline: MapOutline,
  all: Column[],
): void {
  const edges = ({ position, operations }: Column) =>
    [position, position + operations].map((at) =>
      Math.round(Math.max(frame.left, Math.min(frame.right, frame.x(at)))),
    ) as [number, number];
  const columns = all.filter(
    ({ position, operations }) =>
      frame.x(position + operations) > frame.left && frame.x(position) < frame.right,
  );
  drawSizes(context, frame);
  clipped(context, plotOf(frame), () => {
    for (const column of columns) {
      const [left, right] = edges(column);
      const width = Math.max(1, right - left - (right - left > 5 ? 1 : 0));
      let sum = 0;
      for (const [kind, token] of KINDS) {
        const size = column.parts[kind];
        if (!size) continue;
        const [bottom, top] = [frame.y(sum), frame.y((sum += size))];
        context.fillStyle = frame.colors(token);
        context.fillRect(left, top, width, bottom - top);
      }
    }
    if (!showsCapacity(outline)) return;
    context.beginPath();
    for (const column of columns) {
      const free = column.largest_free;
      if (free !== null) edges(column).forEach((x) => context.lineTo(x, frame.y(free)));
    }
    Object.assign(context, { strokeStyle: frame.colors("text"), lineWidth: 1, globalAlpha: 0.5 });
    context.stroke();
    const y = Math.round(frame.y(outline.capacity ?? 0)) - 0.5;
    Object.assign(context, { strokeStyle: frame.colors("bad"), globalAlpha: 1 });
    context.setLineDash([5, 4]);
    context.stroke(new Path2D(`M${frame.left} ${y}H${frame.right}`));
  });
  context.fillStyle = frame.colors("warn");
  for (const [left, right] of columns.filter((column) => !column.complete).map(edges)) {
    context.fillRect(left, frame.bottom + 2, Math.max(1, right - left), 2);
  }
  drawOperations(context, frame, columns);
}

function drawSizes(context: Context, frame: Frame): void {
  context.textAlign = "right";
  for (const size of ticks([0, frame.y.invert(frame.top)], (frame.bottom - frame.top) / 22, 2)) {
    const y = Math.round(frame.y(size));
    context.fillStyle = frame.colors("line");
    context.fillRect(frame.left - 4, y, frame.right - frame.left + 4, 1);
    context.fillStyle = frame.colors("quiet");
    context.fillText(bytes(size), frame.left - 7, Math.max(6, y));
  }
  context.textAlign = "left";
}

/** Ids may have gaps, so each label is read from the column that it stands under. */
function drawOperations(context: Context, frame: Frame, columns: Column[]): void {
  const [first] = columns;
  if (!first) return;
  const offset = first.first - first.position;
  const idAt = (pixel: number) => frame.x.invert(pixel) - 0.5 + offset;
  const round = ticks([idAt(frame.left), idAt(frame.right)], (frame.right - frame.left) / 64);
  Object.assign(context, { textAlign: "center", fillStyle: frame.colors("quiet") });
  for (const wanted of round.map((id) => id - offset)) {
    const column = columns.findLast(({ position }) => position <= wanted);
    if (!column || wanted >= column.position + column.operations) continue;
    const step = column.last - column.first < column.operations ? wanted - column.position : 0;
    const [x, words] = [frame.x(column.position + step + 0.5), String(column.first + step)];
    const half = context.measureText(words).width / 2;
    context.fillRect(Math.floor(x), frame.bottom, 1, 6);
    context.fillText(words, Math.min(x, frame.width - half), frame.bottom + 13);
  }
  context.textAlign = "left";
}

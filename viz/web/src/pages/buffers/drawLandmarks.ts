/** What stands out on the map: the peak, failures, the top few, and what is followed. */

import type { FailureMark, MapOutline, Ranked, Trail } from "../../api/generated/buffers";
import { bytes } from "../../format";
import { clipped } from "../../ui/plane/canvas";
import type { Box, Context } from "../../ui/plane/canvas";
import type { Frame } from "../../ui/plane/Plane";
import { boxOf, plotOf } from "./canvas";

/** An operation that is pointed out. */
export interface Flag {
  position: number;
  token: string;
  words: string;
}

/** Those that matter most come first, and keep their words where there is no room for all. */
export function flagsOf(outline: MapOutline, top: readonly Ranked[], op: number | null): Flag[] {
  const { failures, peak, pointed_out } = outline;
  const failed = failures.map(({ position, cause }) => {
    const words = cause === "unknown" ? "failed" : "allocation failed";
    return { position, token: "bad", words };
  });
  return [
    ...failed,
    ...(pointed_out === null
      ? []
      : [{ position: pointed_out, token: "accent", words: `op ${op}` }]),
    ...(peak?.usage.bytes ? [{ position: peak.position, token: "text", words: "peak" }] : []),
    ...top.flatMap(({ position, mark }, rank) =>
      mark ? [] : [{ position, token: "heat", words: `#${rank + 1}` }],
    ),
  ];
}

/** A line through the plot for each, with its words above if the margin there has room. */
export function drawFlags(context: Context, frame: Frame, flags: readonly Flag[]): void {
  const taken: [number, number][] = [];
  for (const { position, token, words } of flags) {
    const left = Math.max(frame.left, frame.x(position));
    const right = Math.min(frame.right, frame.x(position + 1));
    if (right <= left) continue;
    const middle = Math.min(Math.floor((left + right) / 2), frame.right - 1);
    context.fillStyle = frame.colors(token);
    const isWide = right - left >= 6;
    context.globalAlpha = isWide ? 0.07 : 0.7;
    context.fillRect(
      isWide ? left : middle,
      frame.top,
      isWide ? right - left : 1,
      plotOf(frame)[3],
    );
    context.globalAlpha = 1;
    if (frame.top < 14) continue;
    context.fillRect(Math.min(left, middle - 2), frame.top - 3, Math.max(5, right - left), 2);
    const width = context.measureText(words).width;
    const centred = Math.max(frame.left, Math.min(frame.right - width, middle - width / 2));
    const isFree = (x: number) =>
      x + width <= frame.width && taken.every(([from, to]) => x > to + 5 || x + width < from - 5);
    const beside =
      token === "heat" ? [] : taken.flatMap(([from, to]) => [from - width - 8, to + 8]);
    const x = [centred, ...beside.filter((x) => Math.abs(x - centred) < 110)].find(isFree);
    if (x === undefined) continue;
    taken.push([x, x + width]);
    context.fillText(words, x, frame.top - 10);
  }
}

export function drawLandmarks(
  context: Context,
  frame: Frame,
  outline: MapOutline,
  top: readonly Ranked[],
): void {
  clipped(context, plotOf(frame), () => {
    const tags: [string, number, number][] = [];
    top.forEach(({ mark }, rank) => {
      const box = mark && boxOf(frame, mark);
      if (!box) return;
      const [x, y, width, height] = ring(context, box, frame.colors("heat"));
      const [right, middle] = [width > 60 ? x + width : x, y + height / 2];
      const isFree = tags.every(
        ([, x, y]) => Math.abs(x - right) > 28 || Math.abs(y - middle) > 14,
      );
      if (isFree) tags.push([`#${rank + 1}`, right, middle]);
    });
    tags.forEach(([words, ...end]) => tag(context, frame, words, "heat", end));
    outline.failures.forEach((failure) => drawFailure(context, frame, failure));
    outline.followed.forEach((trail) => drawTrail(context, frame, trail));
  });
}

/** Large enough to be found, however small the box. */
function ring(context: Context, [x, y, width, height]: Box, color: string): Box {
  const [across, up] = [Math.max(0, 8 - width) / 2, Math.max(0, 6 - height) / 2];
  const box: Box = [x - across, y - up, width + 2 * across, height + 2 * up];
  Object.assign(context, { strokeStyle: color, lineWidth: 2 });
  context.strokeRect(...box);
  return box;
}

/** Words on a coloured ground that ends at `x`, kept inside the plot. */
function tag(
  context: Context,
  frame: Frame,
  words: string,
  token: string,
  [x, y]: [number, number],
) {
  const width = context.measureText(words).width + 6;
  const left = Math.max(frame.left, Math.min(x, frame.right) - width);
  const middle = Math.max(frame.top + 7, Math.min(frame.bottom - 7, y));
  context.fillStyle = frame.colors(token);
  context.fillRect(left, middle - 7, width, 14);
  context.fillStyle = frame.colors("page");
  context.fillText(words, left + 3, middle + 0.5);
}

function drawFailure(context: Context, frame: Frame, failure: FailureMark): void {
  const { position: from, room, wanted, to_free } = failure;
  context.setLineDash([4, 3]);
  for (const mark of to_free) {
    const box = boxOf(frame, mark);
    if (box) ring(context, box, frame.colors("bad"));
  }
  context.setLineDash([]);
  const box = room && boxOf(frame, { from, until: from + 1, low: room.start, high: room.end });
  if (!box) return;
  const [x, y, width, height] = ring(context, box, frame.colors("bad"));
  Object.assign(context, { fillStyle: frame.colors("bad"), globalAlpha: 0.25 });
  context.fillRect(x, y, width, height);
  context.globalAlpha = 1;
  const end = width > 100 ? x + width : x;
  tag(context, frame, `wanted ${bytes(wanted)}`, "bad", [end, y + height / 2]);
}

function drawTrail(context: Context, frame: Frame, { mark, reads }: Trail): void {
  const box = boxOf(frame, mark);
  if (!box) return;
  const [, y, , height] = ring(context, box, frame.colors("followed"));
  context.fillStyle = frame.colors("followed");
  context.globalAlpha = 0.35;
  context.fillRect(frame.left, Math.round(y + height / 2), box[0] - frame.left, 1);
  context.globalAlpha = 1;
  for (const position of reads) {
    context.fillRect(Math.round(frame.x(position + 0.5)) - 1, y + height - 6, 2, 6);
  }
}

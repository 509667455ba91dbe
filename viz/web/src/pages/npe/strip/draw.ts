/** Paints demand, transfers and zones against time, which is counted in steps. */

import type { Curves, StepBucket, TimelineSummary, ZoneLane } from "../../../api/generated/npe";
import { count } from "../../../format";
import { series } from "../../../state/theme";
import { ticks } from "../../../ui/plane/axis";
import type { Context } from "../../../ui/plane/canvas";
import type { Frame } from "../../../ui/plane/Plane";
import { levelOf } from "../demand";

export const MARGIN = [0, 12, 16, 120] as const;
const LANE = 14;
const TRANSFERS = 26;

export type Row = { top: number; height: number } & (
  { kind: "demand"; noc: 0 | 1 } | { kind: "transfers" } | { kind: "zones"; lane: ZoneLane }
);

/** `band` is the height of one NoC's demand. */
export function rowsOf(nocs: (0 | 1)[], lanes: ZoneLane[], band: number): Row[] {
  let bottom = 0;
  const next = (height: number) => ({ top: (bottom += height) - height, height });
  return [
    ...nocs.map((noc): Row => ({ kind: "demand", noc, ...next((2 * band) / nocs.length) })),
    { kind: "transfers", ...next(TRANSFERS) },
    ...lanes.map((lane): Row => ({ kind: "zones", lane, ...next(LANE) })),
  ];
}

export function drawStrip(
  context: Context,
  frame: Frame,
  { buckets }: Curves,
  rows: Row[],
  summary: TimelineSummary,
): void {
  const peaks = rows.flatMap((row) =>
    row.kind === "demand" ? buckets.map((bucket) => bucket.peak_percent[row.noc]) : [],
  );
  const highest = Math.max(100, ...peaks);
  const most = Math.max(0, ...buckets.map((bucket) => bucket.transfers));
  for (const row of rows) {
    const [name, scale] =
      row.kind === "demand"
        ? [`NoC ${row.noc}`, `${count(highest)}%`]
        : row.kind === "transfers"
          ? ["Transfers", count(most)]
          : [row.lane.depth > 0 ? "" : (row.lane.risc ?? "In the zone").slice(0, 14), ""];
    context.fillStyle = frame.colors("text");
    context.textAlign = "left";
    context.fillText(name, 0, row.top + 8);
    context.fillStyle = frame.colors("quiet");
    context.textAlign = "right";
    context.fillText(scale, frame.left - 6, row.top + 8);
  }
  drawTicks(context, frame, summary);

  context.beginPath();
  context.rect(frame.left, 0, frame.right - frame.left, frame.bottom);
  context.clip();
  for (const row of rows) {
    if (row.kind === "zones") {
      drawZones(context, frame, row.top, row.lane);
      continue;
    }
    const [floor, room] = [row.top + row.height - 3, row.height - 5];
    const bar = (bucket: StepBucket, share: number, color: string) => {
      if (!(share > 0)) return;
      const [left, height] = [Math.floor(frame.x(bucket.from)), Math.max(1, share * room)];
      const width = Math.max(1, Math.floor(frame.x(bucket.to)) - left);
      context.fillStyle = frame.colors(color);
      context.fillRect(left, floor - height, width > 8 ? width - 1 : width, height);
    };
    context.fillStyle = frame.colors("panel");
    context.fillRect(frame.left, floor - room, frame.right - frame.left, room);
    if (row.kind === "transfers") {
      buckets.forEach((bucket) => bar(bucket, bucket.transfers / most, "faint"));
      continue;
    }
    for (const bucket of buckets) {
      const peak = bucket.peak_percent[row.noc];
      bar(bucket, peak / highest, levelOf(peak).color);
    }
    context.globalAlpha = 0.45;
    buckets.forEach((bucket) => bar(bucket, bucket.mean_percent[row.noc] / highest, "text"));
    context.fillStyle = frame.colors("text");
    for (let x = frame.left; x < frame.right; x += 8) {
      context.fillRect(x, Math.round(floor - (100 / highest) * room), 4, 1);
    }
    context.globalAlpha = 1;
  }
}

function drawZones(context: Context, frame: Frame, top: number, lane: ZoneLane): void {
  context.textAlign = "left";
  for (const { name, from, to } of lane.bars) {
    const left = Math.max(frame.left, frame.x(from));
    const width = Math.max(1, Math.min(frame.right, frame.x(to)) - left - 1);
    context.fillStyle = frame.colors(name === null ? "faint" : series(name));
    context.globalAlpha = 0.5;
    context.fillRect(left, top, width, LANE - 1);
    context.globalAlpha = 1;
    if (name === null || width < 30 || context.measureText(name).width > width - 6) continue;
    context.fillStyle = frame.colors("text");
    context.fillText(name, left + 3, top + LANE / 2);
  }
}

function drawTicks(context: Context, frame: Frame, summary: TimelineSummary): void {
  const length = summary.cycles_per_step ?? 1;
  const start = summary.cycles_per_step === null ? 0 : summary.start_cycle;
  const valueAt = (pixel: number) => start + frame.x.invert(pixel) * length;
  const y = frame.bottom + 9;
  context.fillStyle = frame.colors("quiet");
  context.textAlign = "left";
  context.fillText(summary.cycles_per_step === null ? "Step" : "Cycle", 0, y);
  context.textAlign = "center";
  const room = (frame.right - frame.left) / 110;
  for (const tick of ticks([valueAt(frame.left), valueAt(frame.right)], room)) {
    const [x, text] = [frame.x((tick - start) / length), count(tick)];
    context.fillRect(Math.floor(x), frame.bottom - 2, 1, 4);
    context.fillText(text, Math.min(x, frame.width - context.measureText(text).width / 2), y);
  }
}

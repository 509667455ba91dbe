/** The buffers and circular buffers of one answer, and the address axis. */

import type {
  Band,
  Column,
  Mark,
  MapOutline,
  MapPicture,
  Raster,
} from "../../api/generated/buffers";
import { bytes } from "../../format";
import type { Colors } from "../../state/theme";
import { ticks } from "../../ui/plane/axis";
import type { Context } from "../../ui/plane/canvas";
import type { Frame } from "../../ui/plane/Plane";
import { boxOf, fitted } from "./canvas";
import { CIRCULAR, PAINTS } from "./paints";
import { addressText } from "./view";

/** A picture, with its raster ready to be drawn at any scale. */
export interface Layer {
  picture: MapPicture;
  image: HTMLCanvasElement | null;
}

export function layerOf(picture: MapPicture, colors: Colors): Layer {
  return { picture, image: picture.raster && imageOf(picture.raster, colors) };
}

function imageOf({ columns, rows, paints, runs }: Raster, colors: Colors): HTMLCanvasElement {
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) return canvas;
  const pixelOf = (token: string) => {
    context.fillStyle = colors(token);
    context.fillRect(0, 0, 1, 1);
    return new Uint32Array(context.getImageData(0, 0, 1, 1).data.buffer)[0] ?? 0;
  };
  const palette = [0, ...paints.map((paint) => pixelOf(PAINTS[paint][0]))];
  const image = new ImageData(columns, rows);
  const pixels = new Uint32Array(image.data.buffer);
  let at = 0;
  for (const run of runs) pixels.fill(palette[run & 15] ?? 0, at, (at += run >> 4));
  context.putImageData(image, 0, 0);
  return canvas;
}

export function drawLayer(context: Context, frame: Frame, layer: Layer, outline: MapOutline): void {
  const { picture, image } = layer;
  drawCircular(context, frame, picture.columns, outline);
  for (const mark of picture.marks) drawMark(context, frame, mark);
  context.globalAlpha = 1;
  if (!image) return;
  const { from, until, low, high } = picture.area;
  context.save();
  context.imageSmoothingEnabled = false;
  // Its first row is the lowest.
  context.translate(frame.x(from), frame.y(low));
  context.scale(1, -1);
  context.drawImage(image, 0, 0, frame.x(until) - frame.x(from), frame.y(low) - frame.y(high));
  context.restore();
}

function drawCircular(
  context: Context,
  frame: Frame,
  columns: Column[],
  outline: MapOutline,
): void {
  const [low, squeeze] = [outline.floor ?? 0, outline.bands[0]?.squeeze ?? 1];
  context.fillStyle = frame.colors(CIRCULAR[0]);
  for (const { position: from, operations, circular, circular_basis } of columns) {
    const extent = { from, until: from + operations, low, high: low + circular / squeeze };
    const box = circular > 0 && boxOf(frame, extent);
    if (!box) continue;
    context.globalAlpha = circular_basis === "inferred" ? 0.45 : 0.8;
    context.fillRect(box[0], box[1], box[2] > 5 ? box[2] - 1 : box[2], box[3]);
  }
}

function drawMark(context: Context, frame: Frame, mark: Mark): void {
  const box = boxOf(frame, mark);
  if (!box) return;
  const [x, y] = box;
  const [width, height] = [box[2] > 4 ? box[2] - 1 : box[2], box[3] > 4 ? box[3] - 1 : box[3]];
  // Neighbours too thin for a gap between them are told apart by their strength.
  context.globalAlpha = Math.min(width, height) >= 10 ? 0.62 : mark.buffer % 2 ? 0.95 : 0.75;
  const idleFrom = mark.idle_from === null ? Infinity : Math.round(frame.x(mark.idle_from));
  const busy = Math.max(0, Math.min(width, idleFrom - x));
  context.fillStyle = frame.colors(PAINTS[mark.paint][0]);
  context.fillRect(x, y, busy, height);
  if (busy < width) {
    context.fillStyle = frame.colors(PAINTS.idle[0]);
    context.fillRect(x + busy, y, width - busy, height);
  }
  if (mark.label === null || height < 11) return;
  const start = Math.max(x, frame.left) + 4;
  context.globalAlpha = 1;
  context.fillStyle = frame.colors("text");
  context.fillText(fitted(context, mark.label, x + width - start - 3), start, y + height / 2 + 0.5);
}

/** The stretches between bands, which nothing uses and which are not to scale. */
export function drawFolds(context: Context, frame: Frame, bands: Band[]): void {
  const [from, until] = [frame.x.invert(frame.left), frame.x.invert(frame.right)];
  bands.forEach((below, index) => {
    const above = bands[index + 1];
    const low = below.height + (below.end - below.start) / below.squeeze;
    const box = above && boxOf(frame, { from, until, low, high: above.height });
    if (!box) return;
    context.fillStyle = frame.colors("hover");
    context.fillRect(...box);
    if (box[3] < 9) return;
    context.fillStyle = frame.colors("quiet");
    const scale = below.squeeze > 1 ? `; circular buffers at 1:${below.squeeze}` : "";
    const words = `${bytes(above.start - below.end)} without a listed buffer, folded${scale}`;
    context.fillText(
      words,
      frame.right - context.measureText(words).width - 16,
      box[1] + box[3] / 2 + 0.5,
    );
  });
}

export function drawAddresses(
  context: Context,
  frame: Frame,
  bands: Band[],
  decimal: boolean,
): void {
  const [low, high] = [frame.y.invert(frame.bottom), frame.y.invert(frame.top)];
  let taken = Infinity;
  context.textAlign = "right";
  for (const { start, end, height, squeeze } of bands) {
    const span = [
      Math.max(start, start + (low - height) * squeeze),
      Math.min(end, start + (high - height) * squeeze),
    ] as const;
    if (span[0] >= span[1]) continue;
    const pixels = ((span[1] - span[0]) / squeeze / (high - low)) * (frame.bottom - frame.top);
    const round = ticks(span, pixels / 28, decimal ? 10 : 2);
    for (const address of span[0] === start ? [start, ...round] : round) {
      const y = Math.round(frame.y(height + (address - start) / squeeze));
      if (y > taken - 18) continue;
      taken = y;
      context.fillStyle = frame.colors("line-strong");
      context.fillRect(frame.left - 4, Math.min(y, frame.bottom - 1), 4, 1);
      context.fillStyle = frame.colors("quiet");
      context.fillText(
        addressText(address, decimal),
        frame.left - 7,
        Math.min(y, frame.height - 6),
      );
    }
  }
  context.textAlign = "left";
}

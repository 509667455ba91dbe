/** The graph's measures, and the part of it that is in view. */

import type { GraphOutline } from "../../api/generated/graph";
import { useDragged } from "../../state/address";
import type { Axis } from "../../ui/plane/axis";
import type { Size } from "../../ui/useSize";

export const BOX = { width: 204, height: 38 };
export const GUTTER = 30;
export const ROW = 64;
const SCALES = [0.15, 1.6] as const;
const FAR = 1e9;
/** A wider canvas starts a little closer. */
const WIDE = 1200;

export const columnLeft = (column: number): number => GUTTER + column * (BOX.width + GUTTER);
export const rowTop = (row: number): number => (row + 1) * ROW - BOX.height;

export interface Camera {
  x: Axis;
  y: Axis;
  /** The first and last row in view. */
  rows: readonly [number, number];
  centre: (row: number) => void;
  /** Moves only if the node is out of view. */
  show: (row: number, column?: number) => void;
  isPlaced: boolean;
}

const placeText = (place: number[]): string =>
  place.map((value, index) => +value.toFixed(index < 2 ? 0 : 3)).join("_");

/** Both axes have one scale, which the vertical one sets. The address follows a moment later. */
export function useCamera(outline: GraphOutline, { width, height }: Size): Camera {
  const [text, moving, setMoving] = useDragged("view", placeText);

  const used = outline.minimap.flatMap((band) =>
    band.slowest.flatMap((at, c) => (at === null ? [] : c)),
  );
  const left = columnLeft(Math.min(outline.columns - 1, ...used)) - GUTTER;
  const right = columnLeft(Math.max(0, ...used) + 1);
  const [middle, length] = [(left + right) / 2, outline.rows * ROW + ROW / 2];
  const stored = text.split("_").map(Number);
  const isPlaced = stored.length === 3 && stored.every(Number.isFinite);
  const [
    wantedX = middle,
    wantedY = 0,
    wantedScale = Math.min(width > WIDE ? 1.2 : 1, width / (right - left)),
  ] = moving ?? (isPlaced ? stored : []);
  const between = (value: number, low: number, high: number) =>
    Math.max(low, Math.min(value, high));
  const scale = between(wantedScale, ...SCALES);
  const [across, down] = [width / scale, height / scale];
  const slack = Math.max(0, (right - left - across) / 2);
  const x = between(wantedX, middle - slack, middle + slack);
  const y = between(wantedY, 0, length - down);
  const move = (change: Record<number, number>) =>
    setMoving((latest) => Object.assign([...(latest ?? [x, y, scale])], change));
  return {
    isPlaced,
    rows: [Math.floor(y / ROW), Math.floor((y + down) / ROW)],
    x: {
      bounds: [middle - FAR, middle + FAR],
      view: [x - across / 2, x + across / 2],
      least: width / SCALES[1],
      onChange: ([from, to]) => move({ 0: (from + to) / 2 }),
    },
    y: {
      bounds: [-FAR, FAR],
      view: [y, y + down],
      least: height / SCALES[1],
      onChange: ([from, to]) => {
        const next = between(height / (to - from), ...SCALES);
        const isAtLimit = next === scale && Math.abs(to - from - down) > 1;
        if (!isAtLimit) move({ 1: from, 2: next });
      },
    },
    centre: (row) => move({ 1: rowTop(row) - down / 2 }),
    show: (row, column) => {
      if (row * ROW < y || (row + 1) * ROW > y + down) move({ 1: rowTop(row) - down / 3 });
      const at = column === undefined ? x : columnLeft(column) + BOX.width / 2;
      if (Math.abs(at - x) > (across - BOX.width) / 2) move({ 0: at });
    },
  };
}

/** One direction of a plane: all that there is, the part in view, and where that is on screen. */

import { useCallback, useEffect, useMemo, useState } from "react";

import { useDragged } from "../../state/address";

export type Span = readonly [number, number];

export interface Axis {
  bounds: Span;
  view: Span;
  /** The narrowest view. */
  least: number;
  /** Without it the axis is fixed. */
  onChange?: (view: Span) => void;
}

/** This suits a direction in which a plane has nothing to show. */
export const FIXED: Axis = { bounds: [0, 1], view: [0, 1], least: 1 };

export function isZoomed({ view, bounds }: Axis): boolean {
  return view[0] > bounds[0] || view[1] < bounds[1];
}

export function clamp([from, to]: Span, [low, high]: Span, least: number): Span {
  const length = Math.min(high - low, Math.max(least, to - from));
  const start = Math.max(low, Math.min(high - length, (from + to - length) / 2));
  return [start, start + length];
}

/** Multiplies the view's length, keeping still what is at the share `about` of it. */
export function zoom(axis: Axis, factor: number, about = 0.5): void {
  const [from, to] = axis.view;
  const length = Math.max(axis.least, (to - from) * factor);
  const start = from + (to - from - length) * about;
  axis.onChange?.(clamp([start, start + length], axis.bounds, axis.least));
}

/** Moves the view by a share of its length. */
export function pan(axis: Axis, share: number): void {
  const [from, to] = axis.view;
  const by = (to - from) * share;
  axis.onChange?.(clamp([from + by, to + by], axis.bounds, axis.least));
}

/** A value that follows `value` once that has stood still for a moment. */
export function useSettled<T>(value: T, milliseconds: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

/** An axis whose view is kept in the address. */
export function useAxis(name: string, [low, high]: Span, least: number): Required<Axis> {
  const write = useCallback(
    (view: Span) => {
      const digits = Math.max(0, 3 - Math.floor(Math.log10(view[1] - view[0] || 1)));
      const isWhole = view[0] <= low && view[1] >= high;
      return isWhole ? null : view.map((end) => end.toFixed(Math.min(digits, 20))).join("_");
    },
    [low, high],
  );
  const [text, moving, setMoving] = useDragged(name, write);
  return useMemo(() => {
    const [from = NaN, to = NaN] = text.split("_").map(Number);
    const bounds = [low, high] as const;
    const view = clamp(moving ?? (from < to ? [from, to] : bounds), bounds, least);
    return { bounds, view, least, onChange: setMoving };
  }, [text, moving, setMoving, low, high, least]);
}

/** About `count` round values within a span. With base 2 they suit addresses. */
export function ticks([from, to]: Span, count: number, base: 2 | 10 = 10, least = 1): number[] {
  const rough = Math.max(least, (to - from) / Math.max(1, count));
  const power = base ** Math.floor(Math.log(rough) / Math.log(base));
  const step = power * ((base === 2 ? [1, 2] : [1, 2, 5, 10]).find((m) => m * power >= rough) ?? 1);
  const first = Math.ceil(from / step);
  const length = Math.max(0, Math.floor(to / step) - first + 1);
  return Array.from({ length }, (_, index) => (first + index) * step + 0);
}

export interface Scale {
  /** Turns a value into a pixel, and back. */
  (value: number): number;
  invert: (pixel: number) => number;
}

export function scale([from, to]: Span, [start, end]: Span): Scale {
  const ratio = (end - start) / (to - from || 1);
  return Object.assign((value: number) => start + (value - from) * ratio, {
    invert: (pixel: number) => from + (pixel - start) / (ratio || 1),
  });
}

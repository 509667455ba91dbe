/** The map's two axes, and the ways to bring something into view. */

import { useEffect, useEffectEvent } from "react";

import type { Mark, MapOutline } from "../../api/generated/buffers";
import { useText } from "../../state/address";
import { useKeys } from "../../state/keys";
import { clamp, useAxis } from "../../ui/plane/axis";
import type { Axis, Span } from "../../ui/plane/axis";

/** How many operations are shown on each side of one that is zoomed to. */
const NEIGHBOURS = 40;

export interface Zoom {
  x: Required<Axis>;
  y: Required<Axis>;
  toOperation: (position: number) => void;
  toMark: (mark: Mark) => void;
  toAll: () => void;
}

function show(axis: Required<Axis>, span: Span): void {
  axis.onChange(clamp(span, axis.bounds, axis.least));
}

export function useZoom({ area, peak, followed, pointed_out }: MapOutline): Zoom {
  const x = useAxis("x", [area.from, area.until], 1);
  const y = useAxis("y", [area.low, area.high], 64);
  const toOperation = (position: number) => {
    show(x, [position - NEIGHBOURS, position + 1 + NEIGHBOURS]);
    show(y, y.bounds);
  };
  const toMark = ({ from, until, low, high }: Mark) => {
    const [across, up] = [Math.max(5, (until - from) / 4), 6 * (high - low)];
    show(x, [from - across, until + across]);
    show(y, [low - up, high + up]);
  };
  const [trail] = followed;
  useKeys({
    p: peak ? () => toOperation(peak.position) : undefined,
    z: trail && (() => toMark(trail.mark)),
  });

  // A link that names an operation arrives near it, unless it names a view too.
  const [named] = useText("x");
  const arrive = useEffectEvent((position: number) => named === "" && toOperation(position));
  useEffect(() => {
    if (pointed_out !== null) arrive(pointed_out);
  }, [pointed_out]);
  return { x, y, toOperation, toMark, toAll: () => [x, y].forEach((a) => show(a, a.bounds)) };
}

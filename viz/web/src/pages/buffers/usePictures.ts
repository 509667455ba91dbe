/** The whole map once, and the part in view whenever the view comes to rest. */

import { useMemo } from "react";

import { useApi } from "../../api/client";
import { useColors } from "../../state/theme";
import { isZoomed, useSettled } from "../../ui/plane/axis";
import type { Axis } from "../../ui/plane/axis";
import type { Size } from "../../ui/useSize";
import { layerOf } from "./drawMap";
import type { Layer } from "./drawMap";
import type { MapName, View } from "./view";

export interface Pictures {
  whole: Layer | undefined;
  detail: Layer | undefined;
  error: Error | null;
  /** Whether what is drawn has all the detail that the view asks for. */
  isSharp: boolean;
}

/** Rounded down, so that no cell is narrower than a pixel, and few resizes ask again. */
function cells(pixels: number): number {
  return Math.max(50, pixels - (pixels % 50));
}

export function usePictures(name: MapName, view: View, x: Axis, y: Axis, plot: Size): Pictures {
  const colors = useColors();
  const size = { width: cells(plot.width), height: cells(plot.height) };
  const query = { ...name, ...size, layout: view.layout, late: view.late };
  const enabled = plot.width > 0;
  const whole = useApi("buffers/picture", query, { enabled, keepPrevious: true });

  const [[from, until], [low, high]] = [x.view, y.view];
  const zoomed = isZoomed(x) || isZoomed(y);
  const area = useMemo(
    () => (zoomed ? { from, until, low, high } : null),
    [zoomed, from, until, low, high],
  );
  const settled = useSettled(area, 80);
  const options = { enabled: enabled && settled !== null, keepPrevious: true };
  const detail = useApi("buffers/picture", { ...query, ...settled }, options);
  const near = area && settled ? detail.data : undefined;
  const finest = area ? detail : whole;
  return {
    whole: useMemo(() => whole.data && layerOf(whole.data, colors), [whole.data, colors]),
    detail: useMemo(() => near && layerOf(near, colors), [near, colors]),
    error: whole.error ?? detail.error,
    isSharp: settled === area && finest.isSuccess && !finest.isPlaceholderData,
  };
}

import { plot } from "@observablehq/plot";
import type { PlotOptions } from "@observablehq/plot";
import { useEffect, useEffectEvent, useRef } from "react";
import type { ReactNode } from "react";

import { useSize } from "./useSize";

interface Props<T> {
  label: string;
  height: number;
  /** Use `useMemo`, since a new object draws the chart again. Colours are `var(--token)`. */
  options: PlotOptions;
  /** A click calls it, with the datum that the chart's `tip` points at. */
  onPick?: (datum: T) => void;
}

/** An Observable Plot as wide as its place. For thousands of marks at most; see `Plane`. */
export function Chart<T>({ label, height, options, onPick }: Props<T>): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const { width } = useSize(holder);
  const pick = useEffectEvent((datum: T | null) => datum != null && onPick?.(datum));
  useEffect(() => {
    if (width === 0) return;
    const style = { font: "11px var(--sans)", color: "var(--quiet)", overflow: "visible" };
    const chart = plot({ width, height, style, ...options });
    chart.style.setProperty("--plot-background", "var(--page)");
    // Captured, or Plot would take the press to pin its tip.
    chart.addEventListener("pointerdown", () => pick(chart.value), { capture: true });
    holder.current?.replaceChildren(chart);
  }, [width, height, options]);
  const cursor = onPick && "pointer";
  return (
    <div
      ref={holder}
      role="figure"
      aria-label={label}
      style={{ minHeight: height, minWidth: 0, cursor }}
    />
  );
}

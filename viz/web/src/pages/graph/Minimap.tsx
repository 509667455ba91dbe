/** The whole graph in a strip, with what is slow, found, followed or failed. A drag moves the view. */

import { memo } from "react";
import type { PointerEvent, ReactNode } from "react";

import type { GraphOutline } from "../../api/generated/graph";
import { ROW } from "./camera";
import type { Camera } from "./camera";
import styles from "./Graph.module.css";

/** So that a small graph's nodes are not drawn out. */
const LEAST_BANDS = 70;

interface Props {
  outline: GraphOutline;
  /** The bands that hold a match. */
  found: number[] | undefined;
}

export function Minimap({ outline, found, camera }: Props & { camera: Camera }): ReactNode {
  const [bands, width] = [Math.max(LEAST_BANDS, outline.minimap.length), outline.columns + 1];
  const [from = 0, to = 0] = camera.y.view.map((y) => y / ROW / outline.rows_per_band);
  const move = ({ currentTarget, clientY }: PointerEvent) => {
    const { top, height } = currentTarget.getBoundingClientRect();
    camera.centre(((clientY - top) / height) * bands * outline.rows_per_band);
  };
  return (
    <svg
      role="img"
      aria-label="Minimap"
      className={styles.minimap}
      viewBox={`0 0 ${width} ${bands}`}
      preserveAspectRatio="none"
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        move(event);
      }}
      onPointerMove={(event) => event.buttons === 1 && move(event)}
    >
      <Bands outline={outline} found={found} />
      <rect className={styles.inView} y={from} width={width} height={to - from} />
    </svg>
  );
}

const Bands = memo(function Bands({ outline, found = [] }: Props): ReactNode {
  const hottest = outline.slowest[0]?.time.micros ?? Infinity;
  const paths = new Map<string, string>();
  const add = (fill: string, x: number, y: number) =>
    paths.set(fill, `${paths.get(fill) ?? ""}M${x + 0.1} ${y + 0.1}h.8v.8h-.8z`);
  for (const [y, { slowest, followed, failed }] of outline.minimap.entries()) {
    for (const [x, time] of slowest.entries()) {
      if (time === null) continue;
      const heat = 10 * Math.round(10 * Math.min(1, time / hottest));
      add(`color-mix(in srgb, var(--heat) ${heat}%, var(--line-strong))`, x, y);
    }
    if (failed || followed) add(failed ? "var(--bad)" : "var(--followed)", outline.columns, y);
  }
  found.forEach((y) => add("var(--text)", outline.columns, y));
  return [...paths].map(([fill, d]) => <path key={fill} d={d} style={{ fill }} />);
});

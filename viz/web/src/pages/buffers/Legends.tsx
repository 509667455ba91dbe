/** The lines above the map and the usage chart. They name only what is drawn. */

import { useMemo } from "react";
import type { ReactNode } from "react";

import type { Column, MapOutline, Paint, MapPicture } from "../../api/generated/buffers";
import { bytes, count, plural } from "../../format";
import { Spacer } from "../../ui/layout";
import { Legend } from "../../ui/marks";
import { isZoomed, zoom as zoomAxis } from "../../ui/plane/axis";
import styles from "./buffers.module.css";
import { showsCapacity } from "./drawUsage";
import { CIRCULAR, KINDS, PAINTS } from "./paints";
import type { Zoom } from "./zoom";

interface MapProps {
  zoom: Zoom;
  /** The whole map, so that the line keeps its length while the view moves. */
  picture: MapPicture | undefined;
  /** How many buffers in view are not drawn one by one. */
  merged: number;
}

function meaningsIn({ marks, raster, columns }: MapPicture): (readonly [string, string])[] {
  const used = new Set<Paint | undefined>(marks.map((mark) => mark.paint));
  if (marks.some((mark) => mark.idle_from !== null)) used.add("idle");
  raster?.runs.forEach((run) => run & 15 && used.add(raster.paints[(run & 15) - 1]));
  const meanings = Object.entries(PAINTS).filter(([paint]) => used.has(paint as Paint));
  const circular = columns.filter((column) => column.circular > 0);
  const isInferred = circular.some((column) => column.circular_basis === "inferred");
  const words = `${CIRCULAR[1]}${isInferred ? " (pale: inferred)" : ""}`;
  return [
    ...meanings.map(([, meaning]) => meaning),
    ...(circular.length > 0 ? [[CIRCULAR[0], words] as const] : []),
  ];
}

export function MapLegend({ zoom, picture, merged }: MapProps): ReactNode {
  const { x, y } = zoom;
  const meanings = useMemo(() => (picture ? meaningsIn(picture) : []), [picture]);
  const buttons = (axis: Zoom["x"], what: string, sign: string) => (
    <span className={styles.zoom} title={`Zoom the ${what}`}>
      <span className="quiet">{sign}</span>
      <button
        className="plain"
        aria-label={`Zoom in on ${what}`}
        onClick={() => zoomAxis(axis, 0.5)}
      >
        +
      </button>
      <button
        className="plain"
        aria-label={`Zoom out of ${what}`}
        disabled={!isZoomed(axis)}
        onClick={() => zoomAxis(axis, 2)}
      >
        −
      </button>
    </span>
  );
  return (
    <div className={styles.mapLegend} data-testid="map-legend">
      <Legend of={meanings} />
      <Spacer />
      {merged > 0 && (
        <span className="quiet" title="Each still colours every pixel that it touches">
          {count(merged)} merged
        </span>
      )}
      {buttons(x, "operations", "↔")}
      {buttons(y, "addresses", "↕")}
      <button className="plain" disabled={!isZoomed(x) && !isZoomed(y)} onClick={zoom.toAll}>
        Fit
      </button>
    </div>
  );
}

export function UsageLegend({
  outline,
  columns,
}: {
  outline: MapOutline;
  columns: Column[];
}): ReactNode {
  const { capacity, least_free, incomplete, memory } = outline;
  const kinds = KINDS.filter(([kind]) => columns.some((column) => column.parts[kind]));
  const lines: [string, string, string][] = [];
  const least = `${incomplete > 0 ? "≤ " : ""}${bytes(least_free)}`;
  const room = `capacity ${bytes(capacity)}${memory === "dram" ? " (inferred)" : ""}`;
  if (showsCapacity(outline)) {
    lines.push(["1px dashed var(--bad)", room, "What the allocator can hand out"]);
    lines.push(["1px solid var(--text)", "largest free block", `At its least, ${least}`]);
  }
  if (incomplete > 0) {
    const why = "Circular buffers are not recorded, or the report leaves buffers out";
    lines.push([
      "2px solid var(--warn)",
      "lower bound",
      `${plural(incomplete, "operation")}. ${why}`,
    ]);
  }
  return (
    <div className={styles.legend} data-testid="usage-legend">
      <Legend of={kinds.map(([, token, words]) => [token, words] as const)} />
      {lines.map(([borderTop, words, title]) => (
        <span key={words} className="quiet" title={title}>
          <span className={styles.line} style={{ borderTop }} />
          {words}
        </span>
      ))}
      {capacity !== null && !showsCapacity(outline) && (
        <span
          className="quiet"
          title={`Far above the chart, as is the largest free block: ${least} at its least`}
        >
          ↑ {room}
        </span>
      )}
    </div>
  );
}

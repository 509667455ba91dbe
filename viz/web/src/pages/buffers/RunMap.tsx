/** The map and the usage chart, which share their operation axis. */

import { useCallback, useMemo, useRef } from "react";
import type { ReactNode } from "react";

import { queryClient, queryOptions, useSelectionParams } from "../../api/client";
import type { Area, MapOutline, Ranked } from "../../api/generated/buffers";
import { goTo, useNumber } from "../../state/address";
import { clipped } from "../../ui/plane/canvas";
import type { Context } from "../../ui/plane/canvas";
import { Plane } from "../../ui/plane/Plane";
import type { Frame, Point } from "../../ui/plane/Plane";
import { Problem } from "../../ui/states";
import { useSize } from "../../ui/useSize";
import styles from "./buffers.module.css";
import { boxOf, LEFT, plotOf, RIGHT } from "./canvas";
import { drawFlags, drawLandmarks, flagsOf } from "./drawLandmarks";
import { drawAddresses, drawFolds, drawLayer } from "./drawMap";
import { drawUsage, usageCeiling } from "./drawUsage";
import { MapLegend, UsageLegend } from "./Legends";
import { PointTip } from "./PointTip";
import { usePictures } from "./usePictures";
import { followBuffer } from "./view";
import type { MapName, View } from "./view";
import type { Zoom } from "./zoom";

const MAP_MARGIN = [18, RIGHT, 1, LEFT] as const;
const USAGE_MARGIN = [4, RIGHT, 20, LEFT] as const;
/** The pointer must be within so many pixels of a buffer. */
const REACH = 2;

interface Props {
  name: MapName;
  outline: MapOutline;
  view: View;
  zoom: Zoom;
  top: readonly Ranked[];
}

export function RunMap({ name, outline, view, zoom, top }: Props): ReactNode {
  const { x, y } = zoom;
  const holder = useRef<HTMLDivElement>(null);
  const size = useSize(holder);
  const plot = { width: size.width - LEFT - RIGHT, height: size.height - MAP_MARGIN[0] };
  const { whole, detail, error, isSharp } = usePictures(name, view, x, y, plot);
  const [op] = useNumber("op");
  const flags = useMemo(() => flagsOf(outline, top, op), [outline, top, op]);
  const columns = useMemo(() => {
    const near = detail?.picture.columns ?? [];
    const [start, last] = [near[0]?.position ?? 0, near.at(-1)];
    const end = last ? last.position + last.operations : 0;
    const far = whole?.picture.columns ?? [];
    // Coarse columns fill in only where no fine ones have come yet.
    const before = far.filter((column) => column.position + column.operations <= start);
    return [...before, ...near, ...far.filter((column) => column.position >= end)];
  }, [whole, detail]);

  const drawMap = useCallback(
    (context: Context, frame: Frame) => {
      clipped(context, plotOf(frame), () => {
        const sharp = detail && boxOf(frame, detail.picture.area);
        const isCovered = sharp && sharp[2] * sharp[3] >= plotOf(frame)[2] * plotOf(frame)[3];
        if (whole && !isCovered) drawLayer(context, frame, whole, outline);
        if (sharp) {
          context.clearRect(...sharp);
          clipped(context, sharp, () => drawLayer(context, frame, detail, outline));
        }
        drawFolds(context, frame, outline.bands);
      });
      context.fillStyle = frame.colors("line-strong");
      context.fillRect(frame.left - 1, frame.top, 1, frame.bottom - frame.top);
      context.fillRect(frame.left - 1, frame.bottom, frame.right - frame.left + 1, 1);
      drawAddresses(context, frame, outline.bands, view.decimal);
      drawFlags(context, frame, flags);
      drawLandmarks(context, frame, outline, top);
    },
    [whole, detail, outline, flags, top, view.decimal],
  );
  const drawChart = useCallback(
    (context: Context, frame: Frame) => {
      drawUsage(context, frame, outline, columns);
      drawFlags(context, frame, flags);
    },
    [outline, columns, flags],
  );

  const selection = useSelectionParams();
  const open = async (area: Area | null, follows: boolean) => {
    if (!area) return;
    const options = queryOptions("buffers/point", { ...selection, ...name, ...area });
    // The tip asks the same, and it is no loss to ignore a click that cannot be answered.
    const point = await queryClient.fetchQuery(options).catch(() => null);
    if (follows && point?.buffer) followBuffer(outline, point.buffer.id);
    else if (!follows && point?.operation) goTo(`/operations/${point.operation.id}`);
  };
  /** A column of the chart stands for its fullest operation. */
  const underChart = (point: Point, frame: Frame): Area | null => {
    const at = frame.x.invert(point.x);
    const column = isInside(point, frame) && columns.findLast(({ position }) => position <= at);
    if (!column) return null;
    const from = column.fullest_position;
    return { from, until: from + 1, low: 0, high: 1 };
  };
  const tipOf = (area: Area | null, of: "buffer" | "usage") =>
    area && <PointTip name={name} area={area} of={of} decimal={view.decimal} />;
  const bytesAxis = [0, usageCeiling(outline)] as const;
  return (
    <div className={styles.planes} data-testid="planes" aria-busy={!isSharp && !error}>
      {error && <Problem error={error} />}
      <MapLegend
        zoom={zoom}
        picture={whole?.picture}
        merged={(detail ?? whole)?.picture.merged ?? 0}
      />
      <div ref={holder} className={styles.map}>
        <Plane
          label="Buffer map"
          x={x}
          y={y}
          upwards
          margin={MAP_MARGIN}
          draw={drawMap}
          tip={(point, frame) => tipOf(around(point, frame), "buffer")}
          onPick={(point, frame, { shiftKey }) => void open(around(point, frame), shiftKey)}
        />
      </div>
      <UsageLegend outline={outline} columns={whole?.picture.columns ?? []} />
      <div className={styles.usage}>
        <Plane
          label="Usage over time"
          x={x}
          y={{ bounds: bytesAxis, view: bytesAxis, least: 1 }}
          upwards
          margin={USAGE_MARGIN}
          draw={drawChart}
          tip={(point, frame) => tipOf(underChart(point, frame), "usage")}
          onPick={(point, frame) => void open(underChart(point, frame), false)}
        />
      </div>
    </div>
  );
}

function isInside({ x, y }: Point, frame: Frame): boolean {
  return x >= frame.left && x < frame.right && y >= frame.top && y <= frame.bottom;
}

function around(point: Point, frame: Frame): Area | null {
  if (!isInside(point, frame)) return null;
  return {
    from: frame.x.invert(point.x - REACH),
    until: frame.x.invert(point.x + REACH),
    low: frame.y.invert(point.y + REACH),
    high: frame.y.invert(point.y - REACH),
  };
}

/** Congestion against time, with the playhead and a slider to scrub it. */

import { memo, useCallback, useEffect, useEffectEvent, useMemo } from "react";
import type { KeyboardEvent, ReactNode } from "react";

import { useApi } from "../../../api/client";
import type { TimelineSummary } from "../../../api/generated/npe";
import { count, percent, plural } from "../../../format";
import { setParams } from "../../../state/address";
import { clamp, FIXED } from "../../../ui/plane/axis";
import type { Axis } from "../../../ui/plane/axis";
import { Plane } from "../../../ui/plane/Plane";
import type { Frame, Point } from "../../../ui/plane/Plane";
import { Problem } from "../../../ui/states";
import type { View } from "../filters";
import styles from "../npe.module.css";
import { NOCS } from "../places";
import { drawStrip, MARGIN, rowsOf } from "./draw";

interface Props {
  summary: TimelineSummary;
  /** This has the steps in view. */
  view: View;
  axis: Required<Axis>;
  onSeek: (step: number) => void;
}

export function Strip({ step, ...rest }: Props & { step: number | null }): ReactNode {
  const { axis, onSeek } = rest;
  const [from, to] = axis.view;
  const bringIntoView = useEffectEvent((step: number) => {
    if (step + 1 > from && step < to) return;
    const start = step - (to - from) * 0.1;
    axis.onChange(clamp([start, start + to - from], axis.bounds, axis.least));
  });
  useEffect(() => {
    if (step !== null) bringIntoView(step);
  }, [step]);

  // Here the arrows step, as on the rest of the page, and `a` and `d` pan.
  const onKeyDownCapture = (event: KeyboardEvent) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    onSeek(step === null ? Math.floor(from) : step + by);
  };
  const share = (steps: number) => `${(100 * steps) / (to - from)}%`;
  const inset = { left: MARGIN[3], right: MARGIN[1] };
  return (
    <div className={styles.strip} onKeyDownCapture={onKeyDownCapture}>
      <Curves {...rest} />
      <div className={styles.track} style={inset}>
        {step !== null && <div style={{ left: share(step - from), width: share(1) }} />}
      </div>
      <input
        type="range"
        aria-label="Step"
        className={styles.slider}
        style={{ marginLeft: inset.left - 8, marginRight: inset.right - 8 }}
        min={Math.floor(from)}
        max={Math.ceil(to) - 1}
        value={step ?? Math.floor(from)}
        onChange={(event) => onSeek(event.target.valueAsNumber)}
      />
    </div>
  );
}

const Curves = memo(function Curves({ summary, view, axis, onSeek }: Props): ReactNode {
  const { data, error } = useApi("npe/curves", view, { keepPrevious: true });
  const rows = useMemo(() => {
    const nocs = ([0, 1] as const).filter((noc) => !view.noc || view.noc === NOCS[noc]);
    return rowsOf(nocs, data?.lanes ?? [], innerHeight > 950 ? 60 : 36);
  }, [view.noc, data]);
  const draw = useCallback(
    (context: CanvasRenderingContext2D, frame: Frame) =>
      data && drawStrip(context, frame, data, rows, summary),
    [data, rows, summary],
  );
  const under = (point: Point, frame: Frame) => {
    const at = point.x < frame.left || point.x > frame.right ? NaN : frame.x.invert(point.x);
    const row = rows.find(({ top, height }) => point.y >= top && point.y < top + height);
    const slack = frame.x.invert(1) - frame.x.invert(0);
    const bars = row?.kind === "zones" ? row.lane.bars : [];
    return {
      at,
      bucket: data?.buckets.find(({ from, to }) => at >= from && at < to),
      bar: bars.find(({ from, to }) => at >= from - slack && at <= to + slack),
    };
  };
  const tip = (point: Point, frame: Frame): ReactNode => {
    const { bucket, bar } = under(point, frame);
    if (bar) {
      return (
        <>
          <b>{bar.name ?? "Several zones"}</b>
          {bar.count > 1 && `, ${plural(bar.count, "time")}`}
          <div>
            Cycles {count(bar.start_cycle)} to {count(bar.end_cycle)}, as traced
          </div>
        </>
      );
    }
    if (!bucket) return null;
    const isOne = bucket.to - bucket.from === 1;
    return (
      <>
        <b>{isOne ? `Step ${bucket.from}` : `Steps ${bucket.from} to ${bucket.to - 1}`}</b>:{" "}
        {!isOne && "up to "}
        {plural(bucket.transfers, "transfer")}
        {rows.map(
          (row) =>
            row.kind === "demand" && (
              <div key={row.noc}>
                NoC {row.noc}: demand {percent(bucket.peak_percent[row.noc])} on the{" "}
                {view.link == null ? "hottest" : "chosen"} link,{" "}
                {percent(bucket.mean_percent[row.noc])} on average
              </div>
            ),
        )}
      </>
    );
  };
  const onPick = (point: Point, frame: Frame) => {
    const { at, bar } = under(point, frame);
    if (bar?.name && bar.name !== view.zone) setParams({ zone: bar.name }, { push: true });
    if (at >= 0) onSeek(Math.floor(at));
  };
  if (error) return <Problem error={error} />;
  return (
    <Plane
      label="Congestion timeline"
      x={axis}
      y={FIXED}
      margin={MARGIN}
      height={rows.reduce((sum, row) => sum + row.height, MARGIN[2] as number)}
      draw={draw}
      tip={tip}
      onPick={onPick}
    />
  );
});

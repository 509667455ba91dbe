/** The ops that pass the filters, charted. A click on a mark lists or opens its ops. */

import type { PlotOptions } from "@observablehq/plot";
import { useMemo } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../../api/client";
import type { Bin, Charts, RunStep, Stack, Summary } from "../../../api/generated/performance";
import { atLeast, count, micros, percent, UNKNOWN } from "../../../format";
import { Chart } from "../../../ui/Chart";
import { Columns, Section } from "../../../ui/layout";
import { Bar, Legend } from "../../../ui/marks";
import { Empty, Loaded } from "../../../ui/states";
import { Head } from "../../../ui/table/Head";
import { NoOps } from "../Answer";
import { Action, CATEGORIES } from "../parts";
import styles from "../performance.module.css";
import { openRow, showOps, showStack, showView, useOpsQuery } from "../view";
import * as plots from "./plots";

const HEIGHT = 290;
/** As many rows as are as high as a chart. */
const LISTED = 10;

export default function ChartsView({ summary }: { summary: Summary }): ReactNode {
  const charts = useApi("performance/charts", useOpsQuery(), { keepPrevious: true });
  const untimed =
    summary.totals.timed_ops === 0 && summary.totals.device_ops + summary.totals.host_ops > 0;
  return (
    <Loaded query={charts} what="the charts">
      {(charts) =>
        charts.run.length > 0 ? (
          <AllCharts charts={charts} />
        ) : (
          <Empty>
            {untimed ? "No op has a device time to chart." : <NoOps summary={summary} />}
          </Empty>
        )
      }
    </Loaded>
  );
}

interface PlottedProps<T> {
  title: string;
  note?: ReactNode;
  charts: Charts;
  draw: (charts: Charts) => PlotOptions;
  height?: number;
  onPick: (datum: T) => void;
}

function Plotted<T>({ title, note, charts, draw, height, onPick }: PlottedProps<T>): ReactNode {
  const options = useMemo(() => draw(charts), [draw, charts]);
  return (
    <Section title={title} note={note}>
      <Chart label={title} height={height ?? HEIGHT} options={options} onPick={onPick} />
    </Section>
  );
}

function costliest(shown: number, all: number): string {
  return shown < all ? `; the costliest ${count(shown)} of ${count(all)}` : "";
}

function AllCharts({ charts }: { charts: Charts }): ReactNode {
  const categories = Object.entries(CATEGORIES).filter(([category]) =>
    charts.run.some((step) => step.category === category),
  );
  const fidelities = Object.entries(plots.FIDELITIES).map(
    ([name, color]) => [color, name] as const,
  );
  const inL1 = charts.matmuls.some((point) => point.flops_per_dram_byte === null);
  return (
    <div className={styles.scroller}>
      <Plotted<RunStep>
        title="Over the run"
        note={<Legend of={categories.map(([, { color, name }]) => [color, name])} />}
        charts={charts}
        draw={plots.overTheRun}
        height={150}
        onPick={(step) => openRow(step.slowest)}
      />
      <Columns width={500}>
        <TimeByOp charts={charts} />
        <TimeByCause charts={charts} />
        <Plotted<Bin>
          title="Durations"
          note="with each bar's share of the device time"
          charts={charts}
          draw={plots.histogram}
          onPick={({ min_us, max_us }) => showOps([], { min_us, max_us })}
        />
        <Plotted<Stack>
          title="Count against time"
          note={`a dot for each op code${costliest(charts.by_op.length, charts.op_codes)}`}
          charts={charts}
          draw={plots.countAgainstTime}
          onPick={showStack}
        />
        <Plotted<Stack>
          title="Cores against time"
          note={`alike ops are one dot, sized by their time${costliest(charts.points.length, charts.point_count)}`}
          charts={charts}
          draw={plots.coresAgainstTime}
          onPick={showStack}
        />
        {charts.matmuls.length > 0 && <Matmuls charts={charts} />}
        {charts.matmuls.some((point) => point.tflops) && (
          <Plotted<Stack>
            title="Roofline"
            note={
              <>
                <Legend of={fidelities} />
                {charts.roofs.length > 0 ? "roofs of all cores" : "the chip's peaks are unknown"}
                {inL1 && "; at the right edge, no DRAM traffic is known"}
                {costliest(charts.matmuls.length, charts.matmul_count)}
              </>
            }
            charts={charts}
            draw={plots.roofline}
            onPick={showStack}
          />
        )}
      </Columns>
    </div>
  );
}

function Name({ stack }: { stack: Stack }): ReactNode {
  return (
    <td className="clip" title={stack.name}>
      <Action run={() => showStack(stack)}>{stack.name}</Action>
    </td>
  );
}

function TimeByOp({ charts: { by_op, op_codes } }: { charts: Charts }): ReactNode {
  const longest = by_op[0]?.device_time_us || 1;
  const all = (
    <Action run={() => showView("stacked", { group: "op" })}>All {count(op_codes)}</Action>
  );
  return (
    <Section title="Time by op" note={op_codes > LISTED && all}>
      <table className={styles.bars}>
        <Head titles={["Op", "Ops", "Device time", "Share"]} />
        <tbody>
          {by_op.slice(0, LISTED).map((stack) => (
            <tr key={stack.name}>
              <Name stack={stack} />
              <td className="number">{count(stack.count)}</td>
              <td className={styles.wide}>
                <Bar
                  share={(stack.device_time_us ?? 0) / longest}
                  color={CATEGORIES[stack.category].color}
                >
                  {atLeast(micros(stack.device_time_us), stack.complete)}
                </Bar>
              </td>
              <td className="number">{percent(stack.percent)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

function TimeByCause({ charts: { by_cause } }: { charts: Charts }): ReactNode {
  const longest = by_cause[0]?.device_time_us || 1;
  return (
    <Section title="Time by cause">
      <table className={styles.bars}>
        <Head titles={["Cause", "Ops", "Device time", "Share", "Of it inferred"]} />
        <tbody>
          {by_cause.map(({ word, kind, ops, device_time_us, percent: share, inferred_us }) => (
            <tr key={word}>
              <td className="clip">
                <Action run={() => showOps([`cause:${word}`])}>{word}</Action>
              </td>
              <td className="number">{count(ops)}</td>
              <td className={styles.wide}>
                <Bar share={device_time_us / longest} color={kind ? "series-0" : "faint"}>
                  {micros(device_time_us)}
                </Bar>
              </td>
              <td className="number">{percent(share)}</td>
              <td className="number quiet">{inferred_us > 0 && micros(inferred_us)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

function Matmuls({ charts: { matmuls, matmul_count } }: { charts: Charts }): ReactNode {
  const shown = matmuls.slice(0, LISTED);
  const overshoots = shown.some((point) => (point.utilisation_percent ?? 0) > 100);
  const longest = shown[0]?.device_time_us || 1;
  const share = (value: number | null | undefined) =>
    value == null ? (
      UNKNOWN
    ) : (
      <Bar share={value / 100} color="series-2">
        {percent(value)}
      </Bar>
    );
  return (
    <Section
      title="Matmuls and convolutions"
      note={`by tt-metal's model${overshoots ? ", whose memory time can pass 100%" : ""}${costliest(shown.length, matmul_count)}`}
    >
      <table className={styles.bars}>
        <Head titles={["Op", "Ops", "Time", "Ideal", "Utilisation", "FLOPs"]} />
        <tbody>
          {shown.map((point) => (
            <tr key={point.slowest}>
              <Name stack={point} />
              <td className="number">{count(point.count)}</td>
              {[point.device_time_us, point.ideal_us].map((time, index) => (
                <td key={index}>
                  <Bar share={(time ?? 0) / longest}>{micros(time)}</Bar>
                </td>
              ))}
              <td className="number">{share(point.utilisation_percent)}</td>
              <td className="number">{percent(point.flops_percent?.weighted_mean)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Section>
  );
}

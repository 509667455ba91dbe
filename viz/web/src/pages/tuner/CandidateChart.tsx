/** The candidates' cycles: in their ranking, against one setting, or against L1. */

import * as Plot from "@observablehq/plot";
import type { PlotOptions } from "@observablehq/plot";
import { useMemo } from "react";
import type { ReactNode } from "react";

import type { Candidate, TunerResult, Tuning } from "../../api/generated/tuner";
import { bytes, count } from "../../format";
import { useChoice, useNumber } from "../../state/address";
import { Chart } from "../../ui/Chart";
import { Select } from "../../ui/controls";
import { Legend } from "../../ui/marks";
import { speedupOf, titleOf } from "./candidates";
import styles from "./tuner.module.css";

/** More labels than this would overlap. */
const MOST_LABELLED = 24;
const WIDEST_BAR = 140;
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const KINDS = {
  best: ["series-2", "Best"],
  baseline: ["series-1", "Baseline"],
  other: ["series-0", "Other"],
  rejected: ["series-3", "Rejected"],
} as const;

/** A setting goes by its position. */
function useAcross({ settings }: Tuning): [string, (across: string) => void] {
  return useChoice("chart", ["rank", "l1", ...settings.map((_, at) => String(at))]);
}

export function ChartChoice({ tuning }: { tuning: Tuning }): ReactNode {
  const [across, setAcross] = useAcross(tuning);
  const bySetting = tuning.settings.map((name, at) => [String(at), `Cycles by ${name}`] as const);
  return (
    <>
      <Select
        label="Chart"
        value={across}
        choices={[["rank", "Cycles, the fastest first"], ...bySetting, ["l1", "Cycles by L1"]]}
        onChange={setAcross}
      />
      <Legend of={Object.values(KINDS)} />
    </>
  );
}

function plotOf({ tuning, ranking }: TunerResult, across: string): PlotOptions {
  const { best, baseline, settings } = tuning;
  const kindOf = ({ id, rejected }: Candidate) =>
    rejected ? "rejected" : id === best.id ? "best" : id === baseline.id ? "baseline" : "other";
  const color = (candidate: Candidate) => `var(--${KINDS[kindOf(candidate)][0]})`;
  const title = (it: Candidate) =>
    `${titleOf(it, tuning)}\n` +
    (it.rejected ? `Rejected: ${it.rejected}` : `${count(it.cycles)} cycles, ${speedupOf(it)}`);
  const tip = { fill: "var(--page)", stroke: "var(--line-strong)", lineWidth: 44 };
  // A rejected candidate's cycles would pass for a result, so it stands on the axis.
  const y = (it: Candidate) => (it.rejected ? 0 : it.cycles);
  const frame = {
    marginLeft: 56,
    marginTop: 24,
    marginBottom: 36,
    y: {
      label: "Cycles",
      grid: true,
      zero: true,
      ticks: 4,
      tickFormat: (cycles: number) => SHORT.format(cycles),
    },
  };
  const usual = Plot.ruleY([baseline.cycles], {
    stroke: "var(--series-1)",
    strokeDasharray: "4 3",
  });
  const dots = (data: Candidate[], x: (candidate: Candidate) => unknown, more = {}) =>
    Plot.dot(data, {
      x,
      y,
      r: 4.5,
      fill: (it: Candidate) => (it.rejected ? "var(--page)" : color(it)),
      stroke: color,
      strokeWidth: 2,
      ...more,
    });
  if (across === "rank") {
    const x = (it: Candidate) => `#${it.id}`;
    const isFew = ranking.length <= MOST_LABELLED;
    const rejected = ranking.filter((it) => it.rejected);
    const label = `Candidates, the fastest first${ranking.length < tuning.tried ? `: ${count(ranking.length)} of ${count(tuning.tried)}` : ""}`;
    const speedups = Plot.text(isFew ? ranking : [], { x, y, text: speedupOf, dy: -7 });
    return {
      ...frame,
      x: {
        label,
        type: "band",
        domain: ranking.map(x),
        ...(isFew ? {} : { ticks: [], round: false }),
      },
      marks: [
        Plot.barY(ranking, {
          x,
          y,
          fill: color,
          title,
          tip: { ...tip, pointer: "x", maxRadius: WIDEST_BAR },
        }),
        usual,
        dots(rejected, x),
        speedups,
      ],
    };
  }
  // The best is drawn last, and so on top.
  const drawn = ranking.toReversed();
  if (across === "l1") {
    const x = { label: "L1 on a node", tickFormat: bytes, zero: true, ticks: 6, inset: 12 };
    return { ...frame, x, marks: [usual, dots(drawn, (it) => it.l1_bytes, { title, tip })] };
  }
  const x = (it: Candidate) => it.values[Number(across)] ?? "";
  const domain = [...new Set(ranking.map(x))].sort(
    new Intl.Collator("en", { numeric: true }).compare,
  );
  return {
    ...frame,
    x: { label: settings[Number(across)], type: "point", domain },
    marks: [usual, dots(drawn, x, { title, tip })],
  };
}

export function CandidateChart({ tuning, ranking }: TunerResult): ReactNode {
  const [[across], [, pick]] = [useAcross(tuning), useNumber("candidate")];
  const options = useMemo(() => plotOf({ tuning, ranking }, across), [tuning, ranking, across]);
  return (
    <div className={styles.chart} style={{ maxWidth: Math.max(640, WIDEST_BAR * ranking.length) }}>
      <Chart<Candidate>
        label="Cycles of the candidates"
        height={200}
        options={options}
        onPick={({ id }) => pick(id)}
      />
    </div>
  );
}

/** Beside a line: what it would save, its own cost, and its stalls. */

import type { ReactNode } from "react";

import type { LineCost } from "../../api/generated/kernel";
import { atLeast, classes, count, percent } from "../../format";
import styles from "./Source.module.css";

/** Each use of a RISC's time, with its colour's token. */
export const USES = [
  ["heat", "work"],
  ["series-1", "NoC wait"],
  ["line-strong", "buffer wait"],
] as const;

export const SAVES_HELP =
  "The share of the launch that would go if the line were free. A wait's saving stands at the line that it waits for";

export function tint(color: string, strength = 60): string {
  return `color-mix(in srgb, var(--${color}) ${strength}%, transparent)`;
}

/** Bars side by side, each a colour's token and its percentage of the cell. */
function bars(...pieces: [string, number][]): { background: string } {
  let end = 0;
  const stops = pieces.map(([color, share]) => `${tint(color)} 0 ${(end += share).toFixed(1)}%`);
  return { background: `linear-gradient(to right, ${stops.join()}, transparent 0)` };
}

export function CostTitles(): ReactNode {
  return (
    <>
      <span title={SAVES_HELP}>Saves</span>
      <span title="Cycles of the line's own work, summed over nodes. Of a compute thread, on the RISC that it keeps busiest">
        Own
      </span>
      <span title="Cycles in which the line waits, summed over nodes: amber for the NoC, grey for a buffer or a unit">
        Stalls
      </span>
    </>
  );
}

export function CostCells({ cost, complete }: { cost: LineCost; complete: boolean }): ReactNode {
  const stalled = (onNoc: boolean) =>
    cost.stalls.reduce(
      (sum, { on_noc, percent }) => sum + (on_noc === onNoc ? (percent ?? 0) : 0),
      0,
    );
  const [own, noc, other] = [cost.own_percent ?? 0, stalled(true), stalled(false)];
  const cell = (cycles: number, share: number, ...pieces: [string, number][]) => (
    <span
      className={classes(share < 1 && styles.slight)}
      style={bars(...pieces)}
      title={`${percent(share)} of the thread's time`}
    >
      {cycles > 0 && atLeast(count(cycles), complete).replace(" ", "")}
    </span>
  );
  return (
    <>
      <b style={bars(["good", cost.saves ? (cost.saving_percent ?? 0) : 0])}>{cost.saves}</b>
      {cell(cost.own_cycles, own, ["heat", own])}
      {cell(cost.stall_cycles, noc + other, ["series-1", noc], ["line-strong", other])}
    </>
  );
}

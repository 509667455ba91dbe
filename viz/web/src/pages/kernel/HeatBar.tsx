/** A line's share of a RISC's time. Its own cost is warm, and a stall grey. */

import type { ReactNode } from "react";

import type { Heat, RiscSplit } from "../../api/generated/kernel";
import { atLeast, percent } from "../../format";
import styles from "./Source.module.css";

/** Each use of a RISC's time, with its colour's token. */
export const USES = [
  ["heat", "work"],
  ["series-1", "NoC wait"],
  ["line-strong", "buffer wait"],
] as const;

export function tint(color: string, strength = 60): string {
  return `color-mix(in srgb, var(--${color}) ${strength}%, transparent)`;
}

export function HeatBar({ heat, split }: { heat?: Heat | null; split: RiscSplit }): ReactNode {
  if (!heat) return <span />;
  const [all, noc] = [heat.percent ?? 0, heat.noc_wait_percent ?? 0];
  const work = all - (heat.buffer_wait_percent ?? 0) - noc;
  const ends = [work, work + noc, all];
  const stops = USES.map(([color], at) => `${tint(color)} 0 ${ends[at]?.toFixed(1)}%`);
  return (
    <span
      className={all < 1 ? styles.slight : undefined}
      style={{ background: `linear-gradient(to right, ${stops.join()}, transparent 0)` }}
    >
      {atLeast(percent(heat.percent), split.complete).replace(" ", "")}
    </span>
  );
}

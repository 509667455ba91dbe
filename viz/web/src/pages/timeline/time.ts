/** Cycles as text: as time where the clock is known, and else as they are. */

import { count, micros, plural } from "../../format";

export type Clock = number | null;

export function duration(cycles: number, clock: Clock): string {
  return clock ? micros(cycles / clock) : plural(Math.round(cycles), "cycle");
}

export function bothWays(cycles: number, clock: Clock): string {
  return duration(cycles, null) + (clock ? ` (${duration(cycles, clock)})` : "");
}

/** Gives it the digits that tell it from a moment `step` cycles away. */
export function moment(cycles: number, step: number, clock: Clock): string {
  if (!clock) return count(cycles);
  const [time, precision] = [cycles / clock, step / clock];
  const [size, unit] = precision >= 1e5 ? [1e6, "s"] : precision >= 100 ? [1e3, "ms"] : [1, "µs"];
  const digits = Math.max(0, Math.min(3, Math.ceil(-Math.log10(precision / size) - 1e-9)));
  return `${count(time / size, digits as 0 | 1 | 2 | 3)} ${unit}`;
}

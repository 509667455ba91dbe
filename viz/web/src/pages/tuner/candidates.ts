/** What the page's parts say of a candidate, and which two are chosen. */

import type { Candidate, Tuning } from "../../api/generated/tuner";
import { count } from "../../format";
import { setParams, useNumber } from "../../state/address";

export function titleOf({ id, values }: Candidate, { settings }: Tuning): string {
  return [`#${id}`, ...settings.map((name, at) => `${name}=${values[at]}`)].join(" ");
}

export function speedupOf({ speedup, gain_within_error }: Candidate): string {
  return speedup === null ? "" : `${gain_within_error ? "~" : ""}${count(speedup, 2)}×`;
}

/** The ids of before and after: at first the baseline and the fastest other that has logs. */
export function usePair(tuning: Tuning, ranking: Candidate[]): [number, number] {
  const [[named], [after]] = [useNumber("before"), useNumber("after")];
  const before = named ?? tuning.baseline.id;
  const other = ranking.find(({ id, has_logs }) => has_logs && id !== before);
  return [before, after ?? other?.id ?? before];
}

export function compare(before: number, after: number): void {
  setParams({ view: "compare", before, after, of_launch: null }, { push: true });
}

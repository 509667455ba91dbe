/** Which reports this tab shows. */

import { navigate } from "wouter/use-browser-location";

import type { ListedReport, PartKind } from "../../api/generated/catalog";
import { setParams, toSearch } from "../../state/address";
import { ROOT } from "../../state/root";
import { JOINER } from "../../state/shared";

const CHIEF: PartKind[] = ["memory", "ops", "logs"];

/** A range or a followed tensor means nothing in another report. */
export function select(report: string | null): void {
  const forgotten = { rank: null, first: null, last: null, tensor: null, buffer: null };
  if (report === new URLSearchParams(location.search).get("report")) return;
  setParams({ report, ...forgotten }, { push: true });
}

export function overviewOf(report: string): string {
  return `${ROOT}/overview${toSearch({ report })}`;
}

export function open(report: string): void {
  navigate(overviewOf(report));
}

export function idsOf(reports: ListedReport[]): string | null {
  return reports.map((report) => report.id).join(JOINER) || null;
}

/** Whether `a` has the parts that `b` is about, so that only one of the two could show. */
function overlaps(a: ListedReport, b: ListedReport): boolean {
  // A tuner's result is a part of no other report.
  if (a.parts.includes("tuning")) return true;
  const chief = b.parts.filter((kind) => CHIEF.includes(kind));
  return (chief.length ? chief : b.parts).some((kind) => a.parts.includes(kind));
}

/** The selection with `report` in place of those that it overlaps, if any other remains. */
export function paired(selected: ListedReport[], report: ListedReport): string | null {
  const others = selected.filter((other) => !overlaps(other, report) && !overlaps(report, other));
  if (others.length === 0) return null;
  return idsOf(report.parts.includes("memory") ? [report, ...others] : [...others, report]);
}

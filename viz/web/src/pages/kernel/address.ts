/** What the Kernel page keeps in the address. */

import type { LaunchRow, Listing, SourceRow } from "../../api/generated/kernel";
import { setParams, useNumber, useText } from "../../state/address";
import { NO_LAUNCH } from "../../state/launch";

export interface SelectedLine {
  listing: Listing;
  row: SourceRow;
}

export const NO_SELECTION = { line: null, thread: null, risc: null, zone: null };

export function selectLine(thread: string, line: number, { push = false } = {}): void {
  setParams({ ...NO_SELECTION, thread, line, view: null }, { push });
}

/** The line stays selected from one launch of an operation to another. */
export function selectLaunch(launch: number, { keepLine = false } = {}): void {
  setParams({ ...NO_LAUNCH, launch, on: null, ...(keepLine ? {} : NO_SELECTION) }, { push: true });
}

/** Goes from a list to the launch's usual view. */
export function openLaunch(launch: number): void {
  setParams({ ...NO_LAUNCH, launch, view: null, on: null, ...NO_SELECTION }, { push: true });
}

/** Threads may share a line's number, in a helper or in files of their own. */
export function useSelectedLine(listings: Listing[]): SelectedLine | undefined {
  const [[line], [thread], [risc]] = [useNumber("line"), useText("thread"), useText("risc")];
  const candidates = listings.flatMap((listing) => {
    const row = listing.rows.find((row) => row.number === line);
    return row && (!thread || listing.kernel === thread) ? [{ listing, row }] : [];
  });
  return (
    candidates.find(({ listing }) => listing.riscs.some((split) => split.risc === risc)) ??
    candidates.find(({ row }) => row.heat.length > 0) ??
    candidates[0]
  );
}

export function launchName({ name, call, launch }: LaunchRow): string {
  return name ?? (call ? `Run host ID ${call}` : `Launch ${launch}`);
}

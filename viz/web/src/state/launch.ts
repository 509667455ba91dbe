/** The ways in which an address can name a launch. */

import { useNumber } from "./address";

export const NO_LAUNCH = { launch: null, row: null, call: null, replay: null };

/** Its number, ops row, or run host ID and replay name a launch. Spread this into a query. */
export function useNamedLaunch(): Record<keyof typeof NO_LAUNCH, number | null> {
  const [[launch], [row]] = [useNumber("launch"), useNumber("row")];
  const [[call], [replay]] = [useNumber("call"), useNumber("replay")];
  return { launch, row, call, replay };
}

/** What the address asks for, if it names a launch. */
export function launchInWords({
  launch,
  row,
  call,
}: ReturnType<typeof useNamedLaunch>): string | null {
  if (launch !== null) return `launch ${launch}`;
  if (row !== null) return `launch of ops row ${row}`;
  return call === null ? null : `launch with the ID ${call}`;
}

/** The selected chip or connection, by its position in the topology. */

import type { Chip, Topology } from "../../api/generated/topology";
import { setParams } from "../../state/address";

export function select(what: { chip?: number; link?: number }, { push = true } = {}): void {
  setParams({ chip: what.chip, link: what.link }, { push });
}

export function chipName({ hosts }: Topology, chip?: Chip): string {
  if (!chip) return "";
  return `Chip ${chip.id}${hosts.length > 1 ? ` of host ${hosts[chip.host]?.rank}` : ""}`;
}

/** Counts the names, as in `4 × n300, 1 × n150`. */
export function tally(names: (string | null)[]): string {
  const counts = new Map<string, number>();
  for (const name of names) if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, times]) => `${times} × ${name}`).join(", ");
}

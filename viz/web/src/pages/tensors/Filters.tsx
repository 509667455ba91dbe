import type { ReactNode } from "react";

import type { Layout, Place, TensorTotals } from "../../api/generated/tensors";
import { count } from "../../format";
import { setParams, useChoice, useFlag, useText } from "../../state/address";
import { Checkbox, SearchBox, Select } from "../../ui/controls";
import { MEMORY_NAMES } from "../../ui/lifetime/words";

const LAYOUTS: Record<Layout, string> = {
  interleaved: "Interleaved",
  sharded: "Sharded",
  height_sharded: "Height",
  width_sharded: "Width",
  block_sharded: "Block",
  nd_sharded: "ND",
  tile: "Tile",
  row_major: "Row-major",
};

/** As the route takes them. */
interface Filters {
  filter: string;
  memory: Place | null;
  layout: Layout | null;
  high_consumers: boolean;
  late: boolean;
  mismatched: boolean;
}

export const NO_FILTERS = { filter: "", place: "", layout: "", high: "", late: "", failed: "" };

export function useFilters(): Filters {
  return {
    filter: useText("filter")[0],
    memory: useChoice("place", ["", ...(Object.keys(MEMORY_NAMES) as Place[])])[0] || null,
    layout: useChoice("layout", ["", ...(Object.keys(LAYOUTS) as Layout[])])[0] || null,
    high_consumers: useFlag("high")[0],
    late: useFlag("late")[0],
    mismatched: useFlag("failed")[0],
  };
}

/** Those that have tensors, and the chosen one even if it has none. */
function counted<T extends string>(
  counts: [T, number][],
  chosen: T | null,
  names: Record<T, string>,
) {
  const isMissing = chosen !== null && counts.every(([key]) => key !== chosen);
  const all: [T, number][] = isMissing ? [...counts, [chosen, 0]] : counts;
  return all.map(([key, number]) => [key, `${names[key]} (${count(number)})`] as const);
}

interface Props {
  filters: Filters;
  totals: TensorTotals;
}

export function FilterControls({ filters, totals }: Props): ReactNode {
  const flag = (label: string, number: number, name: string, value: boolean) => (
    <Checkbox
      label={`${label} (${count(number)})`}
      value={value}
      onChange={(on) => setParams({ [name]: on && 1 })}
    />
  );
  return (
    <>
      <SearchBox
        label="Filter by id, shape, op or line"
        value={filters.filter}
        onChange={(filter) => setParams({ filter })}
      />
      <Select<string>
        label="Buffer type"
        value={filters.memory ?? ""}
        choices={[["", "All memories"], ...counted(totals.places, filters.memory, MEMORY_NAMES)]}
        onChange={(place) => setParams({ place })}
      />
      <Select<string>
        label="Layout"
        value={filters.layout ?? ""}
        choices={[["", "All layouts"], ...counted(totals.layouts, filters.layout, LAYOUTS)]}
        onChange={(layout) => setParams({ layout })}
      />
      {flag("Late deallocation", totals.late, "late", filters.late)}
      {flag("High consumers", totals.high_consumers, "high", filters.high_consumers)}
      {(totals.mismatched > 0 || filters.mismatched) &&
        flag("Failed check", totals.mismatched, "failed", filters.mismatched)}
    </>
  );
}

/** Device time by groups of ops. */

import type { ReactNode } from "react";

import type { Stack, Summary } from "../../api/generated/performance";
import { atLeast, count, micros, percent } from "../../format";
import { useChoice } from "../../state/address";
import { Select } from "../../ui/controls";
import { Bar, Swatch } from "../../ui/marks";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { useServerRows, useSort } from "../../ui/table/rows";
import { NoOps } from "./Answer";
import { CATEGORIES, microseconds, optional, placement } from "./parts";
import { showStack, useOpsQuery } from "./view";

const GROUPS = ["memory", "op", "category", "alike"] as const;

export function StackedTools(): ReactNode {
  const [group, setGroup] = useChoice("group", GROUPS);
  return (
    <Select
      label="Group by"
      value={group}
      choices={[
        ["memory", "By op and input memory"],
        ["op", "By op"],
        ["category", "By category"],
        ["alike", "By op, tensors, cores and fidelity"],
      ]}
      onChange={setGroup}
    />
  );
}

type StackColumn = Column<Stack>;

function figure(title: string, width: number, sort: string | undefined, cell: StackColumn["cell"]) {
  return { title, width, sort, cell, numeric: true } satisfies StackColumn;
}

function spread({ flops_percent: flops }: Stack): string {
  if (flops?.deviation == null) return "";
  const [min, max, mean] = [flops.min, flops.max, flops.mean].map((value) => count(value, 1));
  return `${min} to ${max}, mean ${mean} ± ${count(flops.deviation, 1)}`;
}

export function StackedView({ summary }: { summary: Summary }): ReactNode {
  const [group] = useChoice("group", GROUPS);
  const [sort, setSort] = useSort<string>({ sort: "time", descending: true });
  const query = useOpsQuery();
  const rows = useServerRows("performance/stacked", { ...query, ...sort, group });
  const byChip = !!query.no_merge_devices && summary.totals.chips > 1;
  const columns: (StackColumn | false)[] = [
    {
      title: group === "category" ? "Category" : "Op",
      width: 200,
      grow: 2,
      sort: "name",
      cell: ({ name, category }) => (
        <span title={name}>
          <Swatch color={CATEGORIES[category].color} />
          {group === "category" ? CATEGORIES[category].name : name}
        </span>
      ),
    },
    group === "memory" && { title: "Input memory", width: 140, cell: (s) => placement(s.memory) },
    group !== "category" && {
      title: "Category",
      width: 84,
      sort: "category",
      cell: (s) => s.category,
    },
    byChip && figure("Chip", 54, "chip", (stack) => stack.device),
    figure("Ops", 62, "count", (stack) => count(stack.count)),
    figure("Time µs", 104, "time", ({ device_time_us: time, complete }) =>
      atLeast(microseconds(time), complete || time === null),
    ),
    {
      ...figure("Share", 110, "share", (stack) => (
        <Bar share={(stack.percent ?? 0) / 100} color={CATEGORIES[stack.category].color}>
          {percent(stack.percent)}
        </Bar>
      )),
      grow: 2,
      help: byChip ? "Of its chip's device time" : "Of the device time",
    },
    figure("Mean µs", 84, "mean", (stack) => microseconds(stack.mean_us)),
    figure("Gaps", 76, "gap", (stack) => micros(stack.gap_us)),
    {
      ...figure("DRAM", 66, "dram", (stack) => optional(stack.dram_percent)),
      help: "Of the peak, weighted by time: a lower bound",
    },
    {
      ...figure("FLOPs", 66, "flops", (stack) => optional(stack.flops_percent?.weighted_mean)),
      help: "Of the peak of the cores used, weighted by time",
    },
    figure("FLOPs % range", 220, undefined, spread),
  ];
  return (
    <DataTable
      label="Groups"
      columns={columns.filter((column) => column !== false)}
      rows={rows}
      sort={sort}
      onSort={setSort}
      onOpen={showStack}
      empty={<NoOps summary={summary} />}
    />
  );
}

/** A run's operations by their total time: the way into a run of many launches. */

import type { ReactNode } from "react";

import type { OperationRow } from "../../api/generated/kernel";
import { count, percent } from "../../format";
import { useRange } from "../../state/shared";
import { Badge, Bar } from "../../ui/marks";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { useServerRows } from "../../ui/table/rows";
import { openLaunch } from "./address";

function columnsOf(rows: OperationRow[]): Column<OperationRow>[] {
  const where = (has: (row: OperationRow) => unknown, ...columns: Column<OperationRow>[]) =>
    rows.some(has) ? columns : [];
  return [
    {
      title: "Operation",
      width: 130,
      grow: 1,
      cell: ({ operation, has_race }) => (
        <span title={operation.name}>
          {has_race && <Badge tone="bad">race</Badge>} {operation.name}
        </span>
      ),
    },
    ...where((row) => row.tensors, {
      title: "Shapes",
      width: 160,
      grow: 2,
      cell: ({ tensors }) => <span title={tensors}>{tensors}</span>,
    }),
    ...where((row) => row.operation.grid, {
      title: "Grid",
      width: 56,
      cell: (row) => row.operation.grid?.join("x"),
    }),
    { title: "Launches", width: 76, numeric: true, cell: (row) => count(row.operation.launches) },
    {
      title: "Total cycles",
      help: "The sum over its launches, each by its longest kernel",
      width: 112,
      numeric: true,
      cell: (row) => count(row.operation.cycles),
    },
    {
      title: "Share",
      width: 110,
      numeric: true,
      cell: ({ operation }) => (
        <Bar share={(operation.percent ?? 0) / 100} color="heat">
          {percent(operation.percent)}
        </Bar>
      ),
    },
    ...where(
      (row) => row.operation.launches > 1,
      { title: "Mean", width: 92, numeric: true, cell: (row) => count(row.mean) },
      {
        title: "Spread",
        help: "From the shortest launch to the longest, as a share of the mean",
        width: 72,
        numeric: true,
        cell: ({ operation }) => operation.launches > 1 && percent(operation.spread_percent),
      },
    ),
    ...where((row) => row.operation.verdict, {
      title: "Limited by",
      help: "The verdict of its first launch",
      width: 130,
      cell: (row) => row.operation.verdict,
    }),
    {
      title: "Open launch",
      width: 180,
      cell: ({ launch, slowest_launch }) => (
        <>
          <button className="link" onClick={() => openLaunch(launch)}>
            {launch}
          </button>
          {slowest_launch !== launch && (
            <>
              , or{" "}
              <button className="link" onClick={() => openLaunch(slowest_launch)}>
                the slowest, {slowest_launch}
              </button>
            </>
          )}
        </>
      ),
    },
  ];
}

export function Operations({ launch }: { launch: number }): ReactNode {
  const rows = useServerRows("kernel/operations", useRange(), { find: launch });
  const { first } = rows;
  const own = first?.found == null ? undefined : rows.at(first.found);
  return (
    <>
      <DataTable
        label="Operations"
        columns={columnsOf(first?.rows ?? [])}
        rows={rows}
        onOpen={(row) => openLaunch(row.launch)}
        mark={(row) => row === own && "selected"}
        empty="Nothing here names the launches' operations. The run's ops CSV or NoC traces would, beside the log."
      />
      {!!first?.left_out && first.matching > 0 && (
        <p className="quiet">
          {count(first.left_out)} {first.left_out === 1 ? "launch" : "launches"} without{" "}
          {first.have_lines ? "line figures" : "a name or a time"} left out. Launches lists all.
        </p>
      )}
    </>
  );
}

/** Every launch of a report, to choose one from. */

import { useState } from "react";
import type { ReactNode } from "react";

import type { LaunchOrder, LaunchRow } from "../../api/generated/kernel";
import { count, micros, UNKNOWN } from "../../format";
import { useText } from "../../state/address";
import { useFollowing, useRange } from "../../state/shared";
import { SearchBox } from "../../ui/controls";
import { Toolbar } from "../../ui/layout";
import { Badge } from "../../ui/marks";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { useServerRows, useSort } from "../../ui/table/rows";
import type { Sort } from "../../ui/table/rows";

const ORDERS: string[] = ["launch", "name", "cycles", "nodes"] satisfies LaunchOrder[];
const IN_DISPATCH_ORDER: Sort<LaunchOrder> = { sort: "launch", descending: false };

const COLUMNS: Column<LaunchRow, LaunchOrder>[] = [
  { title: "Launch", width: 84, sort: "launch", cell: (row) => row.launch },
  { title: "Operation", width: 130, grow: 1, sort: "name", cell: (row) => row.name ?? UNKNOWN },
  { title: "Run host ID", width: 96, numeric: true, cell: (row) => row.call ?? UNKNOWN },
  {
    title: "Cycles",
    help: "The longest kernel on any node, with the probes and their set-up",
    width: 104,
    numeric: true,
    sort: "cycles",
    cell: (row) => count(row.cycles),
  },
  { title: "Time", width: 80, numeric: true, cell: (row) => micros(row.micros) },
  { title: "Nodes", width: 72, numeric: true, sort: "nodes", cell: (row) => row.nodes || UNKNOWN },
  {
    title: "Holds",
    width: 220,
    grow: 2,
    cell: (row) => (
      <>
        {row.has_race && <Badge tone="bad">race</Badge>}
        {row.has_lines && <Badge>lines</Badge>}
        {row.has_signposts && <Badge>signposts</Badge>}
        {row.has_trace && <Badge>NoC trace</Badge>}
        {row.replay !== null && <Badge>replay {row.replay}</Badge>}
      </>
    ),
  },
];

interface Props {
  selected?: number;
  onOpen: (launch: number) => void;
}

const CHIP: Column<LaunchRow, LaunchOrder> = {
  title: "Chip",
  width: 52,
  numeric: true,
  cell: (row) => row.chip ?? UNKNOWN,
};

export function LaunchList({
  selected,
  onOpen,
  hasChips,
}: Props & { hasChips: boolean }): ReactNode {
  const [[search, setSearch], [named, setSort]] = [useText("search"), useSort(IN_DISPATCH_ORDER)];
  const sort = ORDERS.includes(named.sort) ? named : IN_DISPATCH_ORDER;
  const isPlain = !search && sort.sort === "launch" && !sort.descending;
  const query = { search, ...sort, ...useRange() };
  const rows = useServerRows("kernel/launches", query, { find: isPlain ? selected : null });
  const { isTouchedBy } = useFollowing();
  return (
    <>
      <Toolbar>
        <SearchBox label="Filter by name or id" value={search} onChange={setSearch} />
        {rows.data && <span className="quiet">{count(rows.data.matching)} listed</span>}
      </Toolbar>
      <DataTable
        label="Launches"
        columns={hasChips ? COLUMNS.toSpliced(3, 0, CHIP) : COLUMNS}
        rows={rows}
        sort={sort}
        onSort={setSort}
        onOpen={(row) => onOpen(row.launch)}
        mark={({ launch, operation }) =>
          launch === selected
            ? "selected"
            : operation !== null && isTouchedBy(operation) && "followed"
        }
        empty="No launch matches."
      />
    </>
  );
}

/** The same in little, for a launch of any open report. */
export function LaunchChoice({ report, selected, onOpen }: Props & { report: string }): ReactNode {
  const [[search, setSearch], [sort, setSort]] = [useState(""), useState(IN_DISPATCH_ORDER)];
  const rows = useServerRows("kernel/launches", { search, ...sort, ...(report ? { report } : {}) });
  return (
    <>
      <SearchBox label="Filter by name or id" value={search} onChange={setSearch} />
      <DataTable
        label="Launches to compare with"
        columns={COLUMNS.slice(0, 4)}
        rows={rows}
        sort={sort}
        onSort={setSort}
        onOpen={(row) => onOpen(row.launch)}
        mark={(row) => row.launch === selected && "selected"}
        empty="No launch matches."
      />
    </>
  );
}

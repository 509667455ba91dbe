import type { ReactNode } from "react";

import { useApi } from "../../../api/client";
import type { ZoneUse } from "../../../api/generated/npe";
import { bytes, count } from "../../../format";
import { setParams } from "../../../state/address";
import { series } from "../../../state/theme";
import { Swatch } from "../../../ui/marks";
import { Loaded } from "../../../ui/states";
import { DataTable } from "../../../ui/table/DataTable";
import type { Column } from "../../../ui/table/DataTable";
import { localRows } from "../../../ui/table/rows";
import type { PanelProps } from "./Panel";

const COLUMNS: Column<ZoneUse>[] = [
  {
    title: "Zone",
    width: 130,
    grow: 1,
    cell: ({ name }) => (
      <span title={name}>
        <Swatch color={series(name)} />
        {name}
      </span>
    ),
  },
  {
    title: "Open",
    help: "How often a RISC is in it at this time",
    width: 56,
    numeric: true,
    cell: (row) => count(row.count),
  },
  {
    title: "Cycles",
    help: "Spent in it at this time, as traced, summed over RISCs",
    width: 84,
    numeric: true,
    cell: (row) => count(row.cycles),
  },
  {
    title: "Transfers",
    help: "The active ones that were issued in it, or in a zone within it",
    width: 76,
    numeric: true,
    cell: (row) => count(row.transfers),
  },
  { title: "Size", width: 76, numeric: true, cell: (row) => bytes(row.bytes) },
];

export function Zones({ summary, scope }: PanelProps): ReactNode {
  const query = useApi("npe/zones", { ...scope, zone: null }, { keepPrevious: true });
  const choose = ({ name }: ZoneUse) =>
    setParams({ zone: name === scope.zone ? null : name }, { push: true });
  return (
    <Loaded query={query} what="the zones">
      {(zones) => (
        <>
          <DataTable
            label="Zones"
            columns={COLUMNS}
            rows={localRows(zones)}
            onOpen={choose}
            mark={(row) => row.name === scope.zone && "selected"}
            empty={
              summary.zones.length
                ? "No zone is open here at this time."
                : "No zones were recorded."
            }
          />
          {zones.length > 0 && scope.node == null && (
            <p className="quiet">Choose a node to see its zones against time.</p>
          )}
        </>
      )}
    </Loaded>
  );
}

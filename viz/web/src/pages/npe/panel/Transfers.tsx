import { useEffect } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../../api/client";
import type { Floor, TransferOrder, TransferRow } from "../../../api/generated/npe";
import { bytes, count, exactBytes, plural, UNKNOWN } from "../../../format";
import { setParams } from "../../../state/address";
import { Facts } from "../../../ui/layout";
import { Loaded } from "../../../ui/states";
import { DataTable } from "../../../ui/table/DataTable";
import type { Column } from "../../../ui/table/DataTable";
import { useServerRows, useSort } from "../../../ui/table/rows";
import styles from "../npe.module.css";
import { nodeName, partsOf, position } from "../places";
import type { PanelProps } from "./Panel";

function wayOf(row: TransferRow, name: (node: number) => string): string {
  const first = row.destination === null ? UNKNOWN : name(row.destination);
  return `${name(row.source)} → ${row.destination_count > 1 ? `${row.destination_count} nodes` : first}`;
}

function columnsFor(floor: Floor): Column<TransferRow, TransferOrder>[] {
  return [
    {
      title: "Data moves",
      help: "In a read, towards the node that asks",
      width: floor.chips.length > 1 ? 140 : 120,
      grow: 1,
      cell: (row) => wayOf(row, (node) => position(floor, node)),
    },
    {
      title: "Event",
      width: 64,
      grow: 1,
      cell: (row) => <span title={row.event_type}>{row.event_type}</span>,
    },
    { title: "Size", width: 74, numeric: true, sort: "bytes", cell: (row) => bytes(row.bytes) },
    {
      title: "Start",
      width: 72,
      numeric: true,
      sort: "start",
      cell: (row) => count(row.start_cycle),
    },
    { title: "Cycles", width: 68, numeric: true, sort: "cycles", cell: (row) => count(row.cycles) },
  ];
}

export function Transfers(props: PanelProps): ReactNode {
  const { summary, scope, selected, onHover } = props;
  const [sort, setSort] = useSort<TransferOrder>({ sort: "start", descending: false });
  const rows = useServerRows("npe/transfers", { ...scope, ...sort });
  useEffect(() => () => onHover(null), [onHover]);
  return (
    <>
      <DataTable
        label="Transfers"
        columns={columnsFor(summary.floor)}
        rows={rows}
        sort={sort}
        onSort={setSort}
        onOpen={(row) => setParams({ transfer: row.id === selected ? null : row.id })}
        onHover={(row) => onHover(row?.id ?? null)}
        mark={(row) => row.id === selected && "selected"}
        empty="No transfer that passes the filters is active at this time."
      />
      {selected !== null && <Selected {...props} />}
    </>
  );
}

function Selected({ summary: { floor }, scope, selected, onSeek }: PanelProps): ReactNode {
  const query = useApi("npe/transfer", { file: scope.file, arch: scope.arch, transfer: selected });
  const name = (node: number) => nodeName(floor, node);
  return (
    <section aria-label="Selected transfer" className={styles.selected}>
      <button className="plain" aria-label="Close" onClick={() => setParams({ transfer: null })}>
        ×
      </button>
      <Loaded query={query} what="the transfer">
        {(transfer) => (
          <Facts
            of={[
              [`No. ${transfer.id}`, <b>{wayOf(transfer, name)}</b>],
              [
                "Event",
                <>
                  {transfer.event_type}
                  {transfer.is_fabric && " over the fabric"}, {exactBytes(transfer.bytes)}, from{" "}
                  <button className="link" onClick={() => onSeek(transfer.first_step)}>
                    step {transfer.first_step}
                  </button>
                </>,
              ],
              ["Zone", transfer.zones.join(" › ") || null],
              ...transfer.legs.map(({ route, start_cycle, end_cycle, injection_rate }) => {
                const [first] = route.links;
                const rate =
                  injection_rate === null
                    ? ""
                    : `, offered at ${count(injection_rate, 1)} B a cycle`;
                const text =
                  `${plural(route.links.length, "link")} from ${name(route.source)}, ` +
                  `cycles ${count(start_cycle)} to ${count(end_cycle)}${rate}`;
                return [first === undefined ? "Route" : `NoC ${partsOf(first).noc}`, text] as [
                  string,
                  string,
                ];
              }),
            ]}
          />
        )}
      </Loaded>
    </section>
  );
}

import type { ReactNode } from "react";

import type { BufferEntry, BufferOrder, MapOutline } from "../../api/generated/buffers";
import { bytes, count, exactBytes, UNKNOWN } from "../../format";
import { useText } from "../../state/address";
import { useFollowing } from "../../state/shared";
import { CallCell } from "../../ui/lifetime/CallCell";
import { LifetimeBar } from "../../ui/lifetime/LifetimeBar";
import { bankOf, LAYOUT_NAMES, specText } from "../../ui/lifetime/words";
import { TensorLink } from "../../ui/links";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { useServerRows, useSort } from "../../ui/table/rows";
import styles from "./buffers.module.css";
import { addressText, followBuffer } from "./view";
import type { MapName, View } from "./view";

interface Props {
  name: MapName;
  outline: MapOutline;
  view: View;
}

export function BufferTable({ name, outline, view }: Props): ReactNode {
  const [filter] = useText("filter");
  const [sort, setSort] = useSort<BufferOrder>({ sort: "size", descending: true });
  const { tensor, buffer, hasBuffer } = useFollowing();
  const { memory, device, first, last } = name;
  const query = { memory, device, first, last, filter, only: view.only || null, merge: view.merge };
  const rows = useServerRows("buffers/rows", { ...query, ...sort }, { tensor, buffer });
  return (
    <div className={styles.table}>
      <DataTable
        label="Buffers"
        columns={columnsOf(outline, view, rows.data?.matching)}
        rows={rows}
        sort={sort}
        onSort={setSort}
        onOpen={(row) => followBuffer(outline, row.id)}
        mark={(row) => hasBuffer(row.id) && "followed"}
        empty={
          filter || view.only ? "No buffer passes the filters." : "Only circular buffers lie here."
        }
      />
    </div>
  );
}

function columnsOf(outline: MapOutline, view: View, matching: number | undefined) {
  const columns: Column<BufferEntry, BufferOrder>[] = [
    {
      title: matching === undefined ? "Tensor" : `Tensor (${count(matching)} listed)`,
      width: 160,
      grow: 2,
      sort: "tensor",
      cell: ({ id, tensor, tensor_id }) =>
        tensor && tensor_id !== null ? (
          <span title={specText(tensor)}>
            <TensorLink id={tensor_id}>{tensor_id}</TensorLink> {specText(tensor)}
          </span>
        ) : (
          <span className="quiet">none (buffer {id})</span>
        ),
    },
    {
      title: "Layout",
      width: 116,
      sort: "layout",
      cell: ({ layout, sharded }) =>
        layout ? LAYOUT_NAMES[layout] : sharded ? "sharded" : UNKNOWN,
    },
    {
      title: "Address",
      width: view.decimal ? 106 : 90,
      numeric: true,
      sort: "address",
      cell: (row) => addressText(row.address, view.decimal),
    },
    {
      title: "Size",
      help: `In each ${bankOf(outline.memory)}`,
      width: 76,
      numeric: true,
      sort: "size",
      cell: (row) => <span title={exactBytes(row.bytes)}>{bytes(row.bytes)}</span>,
    },
    {
      title: "Made by",
      width: 110,
      grow: 2,
      sort: "made_by",
      cell: (row) => <CallCell operation={row.made_by} keep="name" />,
    },
    {
      title: "Last use",
      width: 210,
      grow: 2,
      sort: "last_use",
      cell: ({ last_use, temporary }) => (
        <CallCell
          operation={last_use}
          keep="line"
          otherwise={temporary ? "temporary" : "never read"}
        />
      ),
    },
    {
      title: "Lifetime",
      help: "Over the whole run; the idle part is amber",
      width: 72,
      grow: 1,
      sort: "lifetime",
      cell: (row) => <LifetimeBar life={row.lifetime} run={outline.run_operations} />,
    },
    {
      title: "Idle",
      help: "Operations that ran between its last use and its end",
      width: 54,
      numeric: true,
      sort: "idle",
      cell: ({ lifetime }) => lifetime.idle_operations > 0 && count(lifetime.idle_operations),
    },
  ];
  if (view.merge)
    columns.push({ title: "Devices", width: 70, cell: (row) => row.devices.join(", ") });
  return columns;
}

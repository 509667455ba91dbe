import type { ReactNode } from "react";

import type {
  Comparison,
  TensorEntry,
  TensorOrder,
  TensorTotals,
} from "../../api/generated/tensors";
import { bytes, count, exactBytes, hex, UNKNOWN } from "../../format";
import { CallCell } from "../../ui/lifetime/CallCell";
import { LifetimeBar } from "../../ui/lifetime/LifetimeBar";
import { LAYOUT_NAMES, MEMORY_NAMES } from "../../ui/lifetime/words";
import { Badge } from "../../ui/marks";
import type { Column } from "../../ui/table/DataTable";

type TensorColumn = Column<TensorEntry, TensorOrder>;

/** The side panel has these too, so they are the first to go when it leaves too little room. */
const DISPENSABLE: TensorOrder[] = ["address", "dtype", "idle"];
const SCROLLBAR = 16;

export function memoryText({ memory, spec }: TensorEntry): string {
  const layout = memory && spec.memory_config?.layout;
  return MEMORY_NAMES[memory ?? "host"] + (layout ? ` ${LAYOUT_NAMES[layout]}` : "");
}

export function Pcc({ of }: { of: Comparison }): ReactNode {
  const verdict = `${of.matches ? "Passes" : "Fails"}; ${of.desired_pcc ?? UNKNOWN} is wanted`;
  return (
    <span className={of.matches ? "good" : "bad"} title={verdict}>
      {!of.matches && "✗ "}
      {of.actual_pcc?.toFixed(5) ?? UNKNOWN}
    </span>
  );
}

export function columnsOf(totals: TensorTotals, room: number, sorted: TensorOrder): TensorColumn[] {
  let columns = allColumns(totals.run_operations).filter(
    (column) => column.sort !== "pcc" || totals.compared > 0,
  );
  for (const sort of DISPENSABLE.filter((sort) => sort !== sorted)) {
    const width = columns.reduce((sum, column) => sum + column.width, SCROLLBAR);
    if (room > 0 && width > room) columns = columns.filter((column) => column.sort !== sort);
  }
  return columns;
}

function allColumns(run: number): TensorColumn[] {
  return [
    { title: "Tensor", width: 78, sort: "id", cell: (row) => row.id },
    {
      title: "Shape",
      help: "Sorts by the number of elements",
      width: 116,
      grow: 1.5,
      sort: "shape",
      cell: ({ spec }) => <span title={`${spec.shape} ${spec.layout}`}>{spec.shape}</span>,
    },
    { title: "Type", width: 80, sort: "dtype", cell: (row) => row.spec.dtype.toLowerCase() },
    { title: "Memory", width: 136, sort: "memory", cell: memoryText },
    {
      title: "Address",
      width: 90,
      numeric: true,
      sort: "address",
      cell: ({ address }) => <span title={count(address)}>{hex(address)}</span>,
    },
    {
      title: "Size",
      help: "In each bank, which for L1 is each core",
      width: 76,
      numeric: true,
      sort: "size",
      cell: (row) => <span title={exactBytes(row.bytes)}>{bytes(row.bytes)}</span>,
    },
    {
      title: "Producer",
      help: "After “in”: the tensor is no operation's output, and this one made its buffer",
      width: 110,
      grow: 2,
      sort: "producer",
      cell: ({ producer, allocated_by }) => (
        <CallCell operation={producer ?? allocated_by} keep="name" lead={!producer && "in"} />
      ),
    },
    {
      title: "Consumers",
      help: "Operations that take it, deallocations too; after “+”, those that take a view of it. More than 6 is high",
      width: 90,
      numeric: true,
      sort: "consumers",
      cell: ({ consumers, view_consumers: more, high_consumer }) => (
        <>
          {high_consumer ? <Badge tone="warn">{count(consumers)}</Badge> : count(consumers)}
          {more > 0 && <span className="quiet"> + {count(more)}</span>}
        </>
      ),
    },
    {
      title: "Last consumer",
      help: "The last to read it or a view of it, and so the call to free it after",
      width: 206,
      grow: 2,
      sort: "last_consumer",
      cell: (row) => <CallCell operation={row.last_consumer} keep="line" />,
    },
    {
      title: "Lifetime",
      help: "Of its buffer, over the whole run. Amber is idle; grey has no listed buffer",
      width: 76,
      grow: 1.5,
      sort: "lifetime",
      cell: (row) => <LifetimeBar life={row.lifetime} run={run} />,
    },
    {
      title: "Idle",
      help: "Operations that ran between the last use of its buffer and the buffer's end",
      width: 60,
      numeric: true,
      sort: "idle",
      cell: ({ lifetime }) => !!lifetime?.idle_operations && count(lifetime.idle_operations),
    },
    {
      title: "PCC",
      help: "The worst of its checks against torch's golden result",
      width: 80,
      numeric: true,
      sort: "pcc",
      cell: ({ comparison }) => comparison && <Pcc of={comparison} />,
    },
  ];
}

import type { ReactNode } from "react";

import type { Held, OperationOrder, OperationRow } from "../../api/generated/operations";
import { bytes, exactBytes, fileLine, seconds, UNKNOWN } from "../../format";
import { ANY_BANK } from "../../state/carried";
import { PageLink } from "../../ui/links";
import { Bar } from "../../ui/marks";
import type { Column } from "../../ui/table/DataTable";
import { heldFigure, IdleReshape, kernelTime, MEMORY_NAMES, More, shortName } from "./parts";

type ListColumn = Column<OperationRow, OperationOrder>;

interface Contents {
  hasTimes: boolean;
  hasLocations: boolean;
  hasInner: boolean;
  onPeek: (id: number) => void;
}

export function listColumns({ hasTimes, hasLocations, hasInner, onPeek }: Contents): ListColumn[] {
  const columns: (ListColumn | false)[] = [
    { title: "ID", width: 58, sort: "id", cell: (row) => <span className="quiet">{row.id}</span> },
    { title: "Operation", width: 170, grow: 3, sort: "name", cell: (row) => <Name row={row} /> },
    hasLocations && {
      title: "Called at",
      width: 130,
      grow: 2,
      cell: ({ location: at }) =>
        at && <span title={`${at.file}\n${at.code}`}>{fileLine(at)}</span>,
    },
    hasInner && {
      title: "Device operations",
      width: 110,
      grow: 2,
      cell: ({ device_operations: launched }) => (
        <span className="quiet" title={launched.shown.join("\n")}>
          {launched.shown.map(shortName).join(", ")}
          <More of={launched} />
        </span>
      ),
    },
    {
      title: "Result",
      width: 110,
      grow: 3,
      cell: ({ result, result_memory: memory }) =>
        result && (
          <>
            {result} <span className="quiet">{memory ? MEMORY_NAMES[memory] : "host"}</span>
          </>
        ),
    },
    {
      title: "Host time",
      help: "Time on the host, with any compilation",
      width: 88,
      numeric: true,
      sort: "host",
      cell: (row) => seconds(row.host_seconds),
    },
    hasTimes && {
      title: "Device time",
      help: "The kernel times of its rows in the ops CSV",
      width: 102,
      numeric: true,
      sort: "device",
      cell: (row) => kernelTime(row.device_time),
    },
    {
      title: "L1",
      help: "On one core at its fullest moment, with circular buffers. ≥ marks a lower bound, and ~ circular buffers inferred from an identical launch",
      width: 108,
      numeric: true,
      sort: "l1",
      cell: (row) => <Fullness held={row.l1} />,
    },
    {
      title: "DRAM",
      help: "In one bank at its fullest moment",
      width: 108,
      numeric: true,
      sort: "dram",
      cell: (row) => <Fullness held={row.dram} />,
    },
    {
      title: "",
      width: 58,
      cell: ({ id }) => (
        <button
          className="plain quiet"
          aria-label={`Peek at operation ${id}`}
          title="Show its arguments, errors and kernels beside the list"
          onClick={() => onPeek(id)}
        >
          peek
        </button>
      ),
    },
  ];
  return columns.filter((column) => !!column);
}

function Name({ row }: { row: OperationRow }): ReactNode {
  return (
    <span title={row.error ?? row.name}>
      <PageLink to={`/operations/${row.id}`} params={row.error === null ? {} : ANY_BANK}>
        {shortName(row.name)}
      </PageLink>{" "}
      {row.idle_reshape && <IdleReshape />}
      {row.error !== null && <span className="bad">{row.error || "failed"}</span>}
    </span>
  );
}

function Fullness({ held }: { held: Held | null }): ReactNode {
  if (!held) return UNKNOWN;
  return (
    <Bar share={held.percent === null ? null : held.percent / 100}>
      <span title={exactBytes(held.bytes)}>{heldFigure(held, bytes)}</span>
    </Bar>
  );
}

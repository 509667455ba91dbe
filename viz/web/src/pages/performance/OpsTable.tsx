import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import type { ReactNode } from "react";

import { request, useSelectionParams } from "../../api/client";
import type { OpRow, OpsColumn, Summary } from "../../api/generated/performance";
import { setParams, toSearch, useNumber, useParams } from "../../state/address";
import { IS_FILE } from "../../state/root";
import { useFollowing } from "../../state/shared";
import { Checkbox, Menu } from "../../ui/controls";
import { Problem } from "../../ui/states";
import { DataTable } from "../../ui/table/DataTable";
import { useServerRows, useSort } from "../../ui/table/rows";
import { useSize } from "../../ui/useSize";
import { NoOps } from "./Answer";
import { drawn } from "./columns";
import styles from "./performance.module.css";
import { openRow, useOpsQuery } from "./view";

const SLOWEST_FIRST = { sort: "time", descending: true };
/** Ops that, with those alike, take less of the device time are dimmed. */
const MINOR_PERCENT = 0.5;

/** The op's panel has these too, so they give way, in this order, where the table is narrow. */
const SPARE_BESIDE_TREE = ["fidelity", "bound", "saving"];
const SPARE_BESIDE_PANEL = [
  ...SPARE_BESIDE_TREE,
  "l1",
  "operation",
  "chip_spread",
  "notes",
  "chip",
  "flops",
  "dram",
  "cores",
  "gap",
];
const SCROLLBAR = 16;

function fitted(columns: OpsColumn[], spare: string[], room: number): OpsColumn[] {
  for (const name of spare) {
    if (room === 0 || columns.reduce((sum, { width }) => sum + width, SCROLLBAR) <= room) break;
    columns = columns.filter((column) => column.name !== name || !column.usual);
  }
  return columns;
}

/** The address names only the columns that differ from the usual. */
function useShown(): (column: OpsColumn) => boolean {
  const params = useParams();
  return ({ name, usual }) => (usual ? !params.has("hide", name) : params.has("show", name));
}

export function OpsTable({ summary }: { summary: Summary }): ReactNode {
  const [sort, setSort] = useSort(SLOWEST_FIRST);
  const [row] = useNumber("row");
  const rows = useServerRows("performance/rows", { ...useOpsQuery(), ...sort }, { row });
  const following = useFollowing();
  const found = rows.data?.found ?? null;
  const selected = found === null ? row : (rows.at(found)?.id ?? row);
  const mark = (op: OpRow) => {
    if (op.id === selected) return "selected";
    if (op.operation_id !== null && following.isTouchedBy(op.operation_id)) return "followed";
    if (op.time_fault === "implausible") return "failed";
    return (op.alike?.kernel_percent ?? 100) < MINOR_PERCENT && "quiet";
  };
  const holder = useRef<HTMLDivElement>(null);
  const hasTree = summary.parts.regions.length > 0;
  const spare = row !== null ? SPARE_BESIDE_PANEL : hasTree ? SPARE_BESIDE_TREE : [];
  const shown = fitted(
    summary.columns.filter(useShown()),
    spare.filter((name) => name !== sort.sort),
    useSize(holder).width,
  );
  return (
    <div ref={holder} className={styles.holder}>
      <DataTable
        label="Ops"
        columns={shown.map((column) => drawn(column, summary))}
        rows={rows}
        sort={sort}
        onSort={setSort}
        onOpen={(op) => openRow(op.id)}
        mark={mark}
        empty={<NoOps summary={summary} />}
      />
    </div>
  );
}

export function TableTools({ summary }: { summary: Summary }): ReactNode {
  const params = useParams();
  const isShown = useShown();
  const setShown = ({ name, usual }: OpsColumn, shown: boolean) => {
    const list = usual ? "hide" : "show";
    const others = params.getAll(list).filter((other) => other !== name);
    setParams({ [list]: shown === usual ? others : [...others, name] });
  };
  const optional = summary.columns.filter(({ key }) => key !== "id" && key !== "name");
  return (
    <>
      <Menu label="Columns">
        <div className={styles.columnChoice}>
          {optional.map((column) => (
            <Checkbox
              key={column.key}
              label={column.title}
              value={isShown(column)}
              onChange={(shown) => setShown(column, shown)}
            />
          ))}
        </div>
        <button onClick={() => setParams({ show: null, hide: null })}>The usual columns</button>
      </Menu>
      {!IS_FILE && <Download />}
    </>
  );
}

function Download(): ReactNode {
  const [sort] = useSort(SLOWEST_FIRST);
  const search = toSearch({ ...useSelectionParams(), ...useOpsQuery(), ...sort });
  const download = useMutation({
    mutationFn: async () => {
      const file = await (await request(`/api/performance/csv${search}`)).blob();
      const href = URL.createObjectURL(file);
      Object.assign(document.createElement("a"), { href, download: "ops_report.csv" }).click();
      URL.revokeObjectURL(href);
    },
  });
  return (
    <>
      <button
        title="The rows that pass the filters, in the columns of ttl-trace ops --csv"
        disabled={download.isPending}
        onClick={() => download.mutate()}
      >
        Download CSV
      </button>
      {download.error && <Problem error={download.error} />}
    </>
  );
}

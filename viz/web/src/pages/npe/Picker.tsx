/** Names the open trace or timeline, and offers the others. */

import { useEffect, useRef, useState } from "react";
import type { ReactNode } from "react";

import type { SourceChoice, SourceOrder, SourceRow } from "../../api/generated/npe";
import { bytes, count, micros, plural, UNKNOWN } from "../../format";
import { goTo, useParams } from "../../state/address";
import { useKeys } from "../../state/keys";
import { useFollowing, useHas, useRange } from "../../state/shared";
import { SearchBox } from "../../ui/controls";
import { Spacer } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Badge } from "../../ui/marks";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { useServerRows } from "../../ui/table/rows";
import type { Sort } from "../../ui/table/rows";
import styles from "./npe.module.css";

function kindOf({ kind, files, problem }: SourceRow): string {
  if (problem) return "cannot be opened";
  return files > 1 ? `${kind}, ${plural(files, kind === "trace" ? "chip" : "part")}` : kind;
}

const COLUMNS: Column<SourceRow, SourceOrder>[] = [
  { title: "Call", width: 84, numeric: true, sort: "call", cell: (row) => row.call ?? UNKNOWN },
  { title: "Op", width: 160, grow: 1, sort: "name", cell: (row) => row.op_name ?? UNKNOWN },
  { title: "File", width: 200, grow: 2, cell: (row) => <span title={row.file}>{row.file}</span> },
  { title: "Kind", width: 130, cell: kindOf },
  {
    title: "Device time",
    help: "From the ops CSV",
    width: 104,
    numeric: true,
    sort: "time",
    cell: (row) => micros(row.kernel_us),
  },
  { title: "Size", width: 84, numeric: true, sort: "bytes", cell: (row) => bytes(row.bytes) },
];

/** `model` names what worked out the figures. */
export function Picker({ choice, model }: { choice: SourceChoice; model?: string }): ReactNode {
  const { chosen, position, previous, next } = choice;
  const [isOpen, setOpen] = useState(false);
  const [params, range, hasLogs] = [useParams(), useRange(), useHas("logs")];
  const open = (file: string | null) => {
    setOpen(false);
    if (file) goTo("/npe", { file, tab: params.get("tab"), arch: params.get("arch") });
  };
  useKeys({ "[": () => open(previous), "]": () => open(next), "/": () => setOpen(true) });
  const title = chosen ? (chosen.op_name ?? chosen.file) : "Choose a trace or timeline";
  const isNarrowed = (range.first ?? range.last) !== null;
  const hasOthers = choice.total > (chosen ? 1 : 0);
  return (
    <div className={styles.picker}>
      <h1 className="clip" title={chosen?.file}>
        {title}
      </h1>
      {chosen && (
        <span className="quiet">
          {chosen.call !== null && `call ${chosen.call} · `}
          {kindOf(chosen)}
        </span>
      )}
      {hasOthers && (
        <div role="group" aria-label="Traces and timelines" className={styles.buttons}>
          <button aria-label="Previous" disabled={!previous} onClick={() => open(previous)}>
            ‹
          </button>
          <button aria-haspopup="dialog" onClick={() => setOpen(true)}>
            {position === null ? "" : `${count(position + 1)} of `}
            {count(choice.in_range)}
            {isNarrowed && choice.is_linked && " in the range"} ▾
          </button>
          <button aria-label="Next" disabled={!next} onClick={() => open(next)}>
            ›
          </button>
        </div>
      )}
      {model && (
        <Badge tone="accent" title="A model of the NoC works these figures out from a trace">
          modelled by {model}
        </Badge>
      )}
      {isNarrowed && !choice.is_linked && (
        <Badge title="No ops CSV joins these files to the memory report's operations">
          the range does not apply
        </Badge>
      )}
      {chosen && position === null && <Badge tone="warn">outside the range</Badge>}
      <Spacer />
      {chosen?.operation != null && (
        <PageLink to={`/operations/${chosen.operation}`}>Operation {chosen.operation}</PageLink>
      )}
      {chosen?.row != null && (
        <PageLink to="/performance" params={{ row: chosen.row }}>
          Performance row
        </PageLink>
      )}
      {hasLogs && chosen?.call != null && (
        <PageLink
          to="/timeline"
          params={
            chosen.launch === null
              ? { call: chosen.call, replay: chosen.replay }
              : { launch: chosen.launch }
          }
        >
          Zones in time
        </PageLink>
      )}
      {isOpen && <List file={chosen?.file} length={choice.in_range} onOpen={open} />}
    </div>
  );
}

interface ListProps {
  file?: string;
  length: number;
  onOpen: (file: string | null) => void;
}

function List({ file, length, onOpen }: ListProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [search, setSearch] = useState("");
  const [sort, setSort] = useState<Sort<SourceOrder>>({ sort: "call", descending: false });
  const rows = useServerRows("npe/sources", { ...useRange(), ...sort, search }, { file });
  const { isTouchedBy } = useFollowing();
  useEffect(() => {
    if (!dialog.current?.open) dialog.current?.showModal();
  }, []);
  const enterTable = () => dialog.current?.querySelector<HTMLElement>("[role=grid]")?.focus();
  return (
    <dialog
      ref={dialog}
      aria-label="Choose a trace or timeline"
      className={styles.list}
      style={{ height: 200 + 26 * length }}
      onClose={() => onOpen(null)}
      onClick={(event) => event.target === event.currentTarget && onOpen(null)}
      onKeyDown={(event) => event.key === "ArrowDown" && enterTable()}
    >
      <div>
        <SearchBox
          label="Op, file or call"
          value={search}
          onChange={setSearch}
          onEnter={() =>
            rows.data?.matching === 1 ? onOpen(rows.at(0)?.file ?? null) : enterTable()
          }
        />
        <DataTable
          label="Traces and timelines"
          columns={COLUMNS}
          rows={rows}
          sort={sort}
          onSort={setSort}
          onOpen={(row) => onOpen(row.file)}
          mark={(row) =>
            row.file === file
              ? "selected"
              : row.operation !== null && isTouchedBy(row.operation)
                ? "followed"
                : row.problem !== null && "quiet"
          }
          empty="None passes the search and the range of operations."
        />
      </div>
    </dialog>
  );
}

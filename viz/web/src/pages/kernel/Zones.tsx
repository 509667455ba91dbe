/** The launch's zones and signposts, summed over its nodes. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { LaunchRow, Listing, Signpost, ZoneRow } from "../../api/generated/kernel";
import { atLeast, count, fileName, plural, UNKNOWN } from "../../format";
import { setParams, useText } from "../../state/address";
import { SearchBox } from "../../ui/controls";
import { Spacer, Toolbar } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Bar, Message } from "../../ui/marks";
import { Loaded, Warnings } from "../../ui/states";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { localRows, useSort } from "../../ui/table/rows";
import { filtered } from "../../ui/words";
import { NO_SELECTION } from "./address";
import { LineLinks } from "./LineLinks";

type Figure = "count" | "total" | "self" | "net" | "min" | "median" | "mean" | "p99" | "max";
type Row = { name: string; thread: string; complete: boolean } & {
  [F in Figure]?: number | null;
};

const NAMES: Column<Row>[] = [
  { title: "Name", width: 170, grow: 2, sort: "name", cell: (row) => row.name },
  { title: "RISC", width: 76, sort: "thread", cell: (row) => row.thread },
];

function figure(title: string, key: Figure, help?: string): Column<Row> {
  const isSum = ["count", "self", "net"].includes(key);
  const cell = (row: Row) => atLeast(count(row[key]), row.complete || !isSum || row[key] == null);
  return {
    title,
    help,
    width: isSum && key !== "count" ? 100 : 80,
    numeric: true,
    sort: key,
    cell,
  };
}

function total(rows: Row[]): Column<Row> {
  const most = Math.max(1, ...rows.map((row) => row.total ?? 0));
  const cell = (row: Row) => (
    <Bar share={(row.total ?? 0) / most} color="heat">
      {atLeast(count(row.total), row.complete)}
    </Bar>
  );
  return { title: "Total", width: 120, grow: 1, numeric: true, sort: "total", cell };
}

interface TableProps<T> {
  label: string;
  rows: T[];
  columns: Column<T>[];
  usual: string;
  note: ReactNode;
  /** What a zone's name has before the row's. */
  prefix?: string;
  /** What else the filter finds in a row. */
  words?: (row: T) => string[];
}

/** Selecting a row lays its zone over the map of nodes. */
function Table<T extends Row>(props: TableProps<T>): ReactNode {
  const { label, rows, columns, usual, note, words, prefix = "" } = props;
  const [[filter, setFilter], [zone]] = [useText("filter"), useText("zone")];
  const [sort, setSort] = useSort({ sort: usual, descending: true });
  const shown = filtered(rows, filter, (row) => [row.name, row.thread, ...(words?.(row) ?? [])]);
  const key = (row: T) => row[sort.sort as Figure] ?? -1;
  shown.sort(
    (a, b) => (key(a) < key(b) ? -1 : key(a) > key(b) ? 1 : 0) * (sort.descending ? -1 : 1),
  );
  return (
    <>
      <Toolbar>
        <SearchBox label="Filter by name or RISC" value={filter} onChange={setFilter} />
        {note}
      </Toolbar>
      <DataTable
        label={label}
        columns={columns}
        rows={localRows(shown)}
        sort={sort}
        onSort={setSort}
        onOpen={({ name }) =>
          setParams({
            ...NO_SELECTION,
            zone: prefix + name !== zone && prefix + name,
            view: label.toLowerCase(),
          })
        }
        mark={({ name }) => prefix + name === zone && "selected"}
        empty={
          rows.length
            ? "Nothing matches the filter."
            : `This launch left no ${label.toLowerCase()}. Its run may not have been profiled.`
        }
      />
    </>
  );
}

export function Zones({ row }: { row: LaunchRow }): ReactNode {
  const [zone] = useText("zone");
  const own: Column<ZoneRow>[] = [
    {
      title: "Slowest node",
      help: "By its place on the NoC",
      width: 100,
      cell: ({ slowest_node: node }) => (node ? `(${node.x},${node.y})` : UNKNOWN),
    },
    {
      title: "Opened at",
      width: 130,
      grow: 1,
      cell: ({ source }) => source && <span title={source}>{fileName(source)}</span>,
    },
  ];
  return (
    <Loaded query={useApi("kernel/zones", { launch: row.launch })} what="the zones">
      {({ zones, summed_over, data_records, warnings }) => (
        <>
          <Table<ZoneRow>
            label="Zones"
            rows={zones}
            words={({ source, slowest_node: node }) => [
              fileName(source ?? ""),
              node ? `(${node.x},${node.y})` : "",
            ]}
            usual="total"
            columns={[
              ...NAMES,
              figure("Count", "count"),
              total(zones),
              figure("Self", "self", "Without the zones inside"),
              figure("Min", "min"),
              figure("Median", "median"),
              figure("p99", "p99"),
              figure("Max", "max"),
              ...own,
            ]}
            note={
              <>
                <span className="quiet">
                  Cycles, summed over {plural(summed_over.nodes, "node")}.
                  {data_records.length > 0 && (
                    <Message text=" `ttl-trace zones` also lists its data records." />
                  )}
                </span>
                <Spacer />
                {zone && (
                  <PageLink to="/timeline" params={{ launch: row.launch, search: zone }}>
                    Show this zone on the timeline
                  </PageLink>
                )}
              </>
            }
          />
          <Warnings of={warnings.filter(({ kind }) => kind === "many_rows")} />
        </>
      )}
    </Loaded>
  );
}

export function Signposts({
  launch,
  listings,
}: {
  launch: number;
  listings: Listing[];
}): ReactNode {
  const places = ({ name }: Signpost) => (
    <LineLinks
      to={listings.flatMap(({ kernel, rows }) =>
        rows
          .filter(({ signposts }) => signposts.includes(name))
          .map(({ number }) => ({ kernel, line: number })),
      )}
    />
  );
  return (
    <Loaded query={useApi("kernel/signposts", { launch })} what="the signposts">
      {({ zones, silent, summed_over, warnings }) => (
        <>
          <Table<Signpost>
            label="Signposts"
            prefix="ttl_"
            rows={zones}
            usual=""
            columns={[
              ...NAMES,
              figure("Count", "count"),
              total(zones),
              figure("Net", "net", "Without the probes' cost, where that is known"),
              figure("Mean", "mean"),
              figure("Min", "min"),
              figure("Max", "max"),
              ...(listings.length ? [{ title: "Source", width: 150, grow: 1, cell: places }] : []),
            ]}
            note={
              <span className="quiet">
                Cycles, summed over {plural(summed_over.nodes, "node")}.{" "}
                {zones.some(({ thread }) => thread.includes("TRISC")) &&
                  "Compute RISCs time the issue of work: queued work shows up in whichever later region waits for it."}
              </span>
            }
          />
          <Warnings
            of={[
              ...silent.map(({ name, line, reason }) => ({
                message: `\`${name}\` (line ${line}) has no figures: ${reason}`,
              })),
              ...warnings.filter(({ kind }) => kind === "many_rows"),
            ]}
          />
        </>
      )}
    </Loaded>
  );
}

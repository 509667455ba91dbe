import { useState } from "react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import type { ListedReport, Listing, StoredCopy } from "../../api/generated/catalog";
import { bytes, plural } from "../../format";
import { IS_HOSTED } from "../../state/root";
import { useSelectedReports } from "../../state/shared";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { localRows, useSort } from "../../ui/table/rows";
import { filtered } from "../../ui/words";
import { DeleteDialog, RenameDialog, ShareDialog } from "./dialogs";
import { Parts } from "./Parts";
import styles from "./Reports.module.css";
import { idsOf, open, overviewOf, paired, select } from "./selection";
import { dateAndTime, until } from "./time";
import { describe, sync } from "./transfers";

/** A copy whose files are gone has no report, but can still be deleted. */
interface Row {
  report?: ListedReport;
  copy?: StoredCopy;
  name: string;
  from: string;
  time: number | null;
}

type Key = "name" | "from" | "time";

function rowsOf({ reports, copies }: Listing): Row[] {
  const byId = new Map(copies.map((copy) => [copy.id, copy]));
  const origin = ({ remote }: StoredCopy) => (remote ? describe(remote) : "Upload");
  const whole = reports.map((report) => {
    const copy = byId.get(report.copy ?? "");
    const from = copy ? origin(copy) : report.is_shared ? "Shared by link" : report.path;
    return { report, copy, name: report.name, from, time: copy?.saved ?? report.modified };
  });
  const empty = copies.filter((copy) => copy.default === null);
  return [
    ...whole,
    ...empty.map((c) => ({ copy: c, name: c.name, from: origin(c), time: c.saved })),
  ];
}

interface Props {
  listing: Listing;
  search: string;
}

export function ReportTable({ listing, search }: Props): ReactNode {
  const selected = useSelectedReports();
  const [sort, setSort] = useSort<Key>({ sort: "time", descending: true });
  const [asking, setAsking] = useState<["rename" | "delete" | "share", Row] | null>(null);
  const isSelected = ({ report }: Row) => selected.some(({ id }) => id === report?.id);
  const byText = (a: string, b: string) => a.localeCompare(b, "en", { numeric: true });
  // Copies come newest first, which settles those of one second.
  const age = ({ copy }: Row) => (copy ? listing.copies.indexOf(copy) : 0);
  const order = (a: Row, b: Row) =>
    sort.sort === "name" || sort.sort === "from"
      ? byText(a[sort.sort], b[sort.sort])
      : (a.time ?? 0) - (b.time ?? 0) || age(b) - age(a);
  const texts = ({ name, from, report }: Row) => [name, from, ...(report?.parts ?? [])];
  const rows = filtered(rowsOf(listing), search, texts).sort((a, b) =>
    sort.descending ? order(b, a) : order(a, b),
  );

  const pairing = (row: Row) => {
    const { report } = row;
    if (!report) return null;
    if (isSelected(row)) {
      const rest = idsOf(selected.filter(({ id }) => id !== report.id));
      return rest && <Action name="Unpair" row={row} onClick={() => select(rest)} />;
    }
    const ids = paired(selected, report);
    const help = "Show it together with what this tab shows, as one run";
    return ids && <Action name="Pair" row={row} help={help} onClick={() => select(ids)} />;
  };
  const changes = (row: Row) => {
    const { copy } = row;
    if (!copy) return null;
    const { remote } = copy;
    return (
      <>
        {remote && <Action name="Sync" row={row} onClick={() => sync(remote)} />}
        {IS_HOSTED && row.report && (
          <Action name="Share" row={row} onClick={() => setAsking(["share", row])} />
        )}
        <Action name="Rename" row={row} onClick={() => setAsking(["rename", row])} />
        <Action name="Delete" row={row} onClick={() => setAsking(["delete", row])} />
      </>
    );
  };
  const widest = rows.some(({ copy }) => copy && (IS_HOSTED || copy.remote))
    ? 180
    : rows.some((row) => row.copy)
      ? 132
      : 0;
  const mostParts = Math.max(2, ...rows.map(({ report }) => report?.parts.length ?? 0));
  // Seconds are shown only where they tell one copy from another.
  const minutes = listing.copies.map((copy) => Math.floor(copy.saved / 60));
  const withSeconds = new Set(minutes).size < minutes.length;
  const expiry: Column<Row, Key> = {
    title: "Expires",
    help: "When the server deletes it",
    width: 110,
    numeric: true,
    cell: ({ report }) =>
      report?.expires && <span title={dateAndTime(report.expires)}>{until(report.expires)}</span>,
  };
  const columns: Column<Row, Key>[] = [
    { title: "Name", width: 150, grow: 3, sort: "name", cell: nameCell },
    {
      title: "Holds",
      width: 24 + 44 * mostParts,
      cell: (row) => <Parts of={row.report?.parts ?? []} />,
    },
    {
      title: "From",
      width: IS_HOSTED ? 140 : 80,
      grow: IS_HOSTED ? 0 : 2,
      sort: "from",
      cell: fromCell,
    },
    {
      title: "Date",
      help: "When its files were last written, or when it was uploaded or synced",
      width: withSeconds ? 156 : 136,
      numeric: true,
      sort: "time",
      cell: (row) => dateAndTime(row.time, withSeconds),
    },
    ...(IS_HOSTED ? [expiry] : []),
    {
      title: "",
      width: 64 + widest,
      numeric: true,
      cell: (row) => (
        <>
          {pairing(row)}
          {changes(row)}
        </>
      ),
    },
  ];
  const [question, asked] = asking ?? [];
  const [copy, report] = [asked?.copy, asked?.report];
  const held = listing.reports.filter((report) => report.copy === copy?.id);
  const close = () => setAsking(null);
  const Dialog = question === "rename" ? RenameDialog : DeleteDialog;
  return (
    <>
      <DataTable
        label="Reports"
        columns={columns}
        rows={localRows(rows)}
        sort={sort}
        onSort={setSort}
        onOpen={({ report }) => report && open(report.id)}
        mark={(row) => (row.report ? isSelected(row) && "selected" : "failed")}
        empty="No report's name or place holds that text."
      />
      {copy && question !== "share" && <Dialog copy={copy} reports={held} onClose={close} />}
      {report && question === "share" && <ShareDialog report={report} onClose={close} />}
    </>
  );
}

const KEPT_END = 14;

function nameCell({ report, name }: Row): ReactNode {
  if (!report) return name;
  // Long names differ at their ends, by a date or a number, so it is the middle that is cut.
  const letters = [...name];
  const cut = letters.length > 2 * KEPT_END ? letters.length - KEPT_END : letters.length;
  return (
    <Link href={overviewOf(report.id)} title={name} aria-label={name} className={styles.name}>
      <span>{letters.slice(0, cut).join("")}</span>
      {letters.slice(cut).join("")}
    </Link>
  );
}

function fromCell({ copy, from, name }: Row): ReactNode {
  const folder = from.endsWith(`/${name}`) ? from.slice(0, -name.length) : from;
  const size = copy && `${plural(copy.files, "file")}, ${bytes(copy.bytes)}`;
  return (
    <span className={styles.place} title={size ? `${from}\n${size}` : from}>
      <bdi>{copy ? `${copy.remote?.host ?? from}, ${bytes(copy.bytes)}` : folder}</bdi>
    </span>
  );
}

interface ActionProps {
  name: string;
  row: Row;
  help?: string;
  onClick: () => void;
}

function Action({ name, row, help, onClick }: ActionProps): ReactNode {
  return (
    <button
      className={`plain ${styles.action}`}
      aria-label={`${name} ${row.name}`}
      title={help}
      onClick={onClick}
    >
      {name}
    </button>
  );
}

/** Other open reports aligned with this one, with what changed most on top. */

import type { ReactNode } from "react";

import type { ListedReport } from "../../api/generated/catalog";
import type { ComparedOps, ComparedRun, OpsInRun } from "../../api/generated/performance";
import { atLeast, classes, count, micros, UNKNOWN } from "../../format";
import { setParams, useChoice, useNumber, useParams } from "../../state/address";
import { useCatalog, useSelectedReports } from "../../state/shared";
import { Checkbox, Menu, Select } from "../../ui/controls";
import { PageLink } from "../../ui/links";
import { Badge, OriginBadge } from "../../ui/marks";
import { Empty, Warnings } from "../../ui/states";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { Head } from "../../ui/table/Head";
import { useServerRows, useSort } from "../../ui/table/rows";
import { microseconds } from "./parts";
import styles from "./performance.module.css";
import { openRow, useOpsQuery } from "./view";

const LETTERS = ["A", "B", "C", "D", "E", "F"];
const FOLDS = ["alike", "op", "none"] as const;

/** The reports that could be compared with, and the ids of those that are. */
function useOthers(): [ListedReport[], string[]] {
  const own = useSelectedReports().find((report) => report.parts.includes("ops"));
  const all = useCatalog().data?.reports ?? [];
  const others = all.filter((report) => report.parts.includes("ops") && report.id !== own?.id);
  const named = useParams().getAll("against");
  return [others, named.length > 0 ? named : others.slice(0, 1).map((report) => report.id)];
}

export function CompareTools(): ReactNode {
  const [others, against] = useOthers();
  const [fold, setFold] = useChoice("fold", FOLDS);
  if (others.length === 0) return null;
  const choose = (id: string, on: boolean) => {
    const kept = against.filter(
      (other) => other !== id && others.some((open) => open.id === other),
    );
    const ids = on ? [...kept, id] : kept;
    setParams({ against: ids.slice(1 - LETTERS.length) }, { push: true });
  };
  return (
    <>
      <Select
        label="Sum"
        value={fold}
        choices={[
          ["alike", "Sum ops that changed alike"],
          ["op", "Sum by op code"],
          ["none", "Every op"],
        ]}
        onChange={setFold}
      />
      <Menu label="Compare with">
        {others.map(({ id, name, path }) => (
          <span key={id} title={path}>
            <Checkbox label={name} value={against.includes(id)} onChange={(on) => choose(id, on)} />
          </span>
        ))}
      </Menu>
    </>
  );
}

export function CompareView(): ReactNode {
  const [, against] = useOthers();
  if (against.length > 0) return <Comparison key={against.join()} against={against} />;
  return (
    <Empty>
      No other report with an ops CSV is open. Open one under{" "}
      <PageLink to="/reports">Reports</PageLink>, or serve both:{" "}
      <code>ttl-trace serve --path BEFORE --path AFTER</code>
    </Empty>
  );
}

function signed(value: number, text: string): string {
  return `${value > 0 ? "+" : value < 0 ? "−" : ""}${text}`;
}

function Difference({ of: { time, notable } }: { of: OpsInRun }): ReactNode {
  const { difference_us: more, change_percent: change } = time;
  if (more === null) {
    return (
      (time.before_us ?? time.after_us) !== null && <span title="A time is missing">{UNKNOWN}</span>
    );
  }
  return (
    <span className={classes(!notable ? "quiet" : more > 0 ? "bad" : "good")}>
      {signed(more, micros(Math.abs(more)))}
      {change !== null && ` (${signed(change, count(Math.abs(change), 1))}%)`}
    </span>
  );
}

function whatChanged(first: OpsInRun | undefined, run: OpsInRun): ReactNode {
  const before = first?.count ?? 0;
  if (run.count === 0) return before > 0 && <Badge tone="good">removed</Badge>;
  if (before === 0) return <Badge tone="bad">added</Badge>;
  const counts = before === run.count ? [] : [`${count(before)} → ${count(run.count)} ops`];
  const text = [...counts, ...run.changes].join("; ").replaceAll(" -> ", " → ");
  return <span title={text}>{text}</span>;
}

function timeOf(run: OpsInRun | undefined, format = microseconds): string {
  if (!run?.count) return "";
  return atLeast(format(run.time.after_us), run.complete || run.time.after_us === null);
}

function Comparison({ against }: { against: string[] }): ReactNode {
  const [fold] = useChoice("fold", FOLDS);
  const [row] = useNumber("row");
  const [sort, setSort] = useSort<string>({ sort: "change", descending: true });
  const rows = useServerRows("performance/compare", { ...useOpsQuery(), ...sort, against, fold });
  const ofOther = (report: string, index: number): Column<ComparedOps>[] => {
    const letter = LETTERS[index + 1];
    const cell = (show: (run: OpsInRun, first?: OpsInRun) => ReactNode) => (ops: ComparedOps) => {
      const run = ops.runs[index + 1];
      return run && show(run, ops.runs[0]);
    };
    const linked = (run: OpsInRun) =>
      run.id !== null && (
        <PageLink
          to="/performance"
          params={{
            report,
            row: run.id,
            rank: null,
            first: null,
            last: null,
            tensor: null,
            buffer: null,
          }}
          title={`Open ID ${run.id} of ${letter}`}
        >
          {timeOf(run)}
        </PageLink>
      );
    return [
      { title: `${letter} µs`, width: 92, numeric: true, cell: cell(linked) },
      {
        title: `${letter} − A`,
        width: 156,
        numeric: true,
        sort: index === 0 ? "change" : undefined,
        cell: cell((run) => <Difference of={run} />),
      },
      {
        title: `Changed in ${letter}`,
        width: 130,
        grow: 3,
        cell: cell((run, first) => whatChanged(first, run)),
      },
    ];
  };
  const columns: Column<ComparedOps>[] = [
    {
      title: "ID",
      help: "In A, of the op that differs most. It sorts in the order of the run",
      width: 54,
      sort: "order",
      cell: ({ runs }) => <span className="quiet">{runs[0]?.id}</span>,
    },
    {
      title: "Op",
      width: 180,
      grow: 2,
      sort: "name",
      cell: ({ name }) => <span title={name}>{name}</span>,
    },
    {
      title: "Ops",
      width: 54,
      numeric: true,
      cell: ({ runs }) => count(runs.find((run) => run.count > 0)?.count),
    },
    { title: "A µs", width: 92, numeric: true, sort: "time", cell: ({ runs }) => timeOf(runs[0]) },
    ...against.flatMap(ofOther),
  ];
  return (
    <>
      {rows.first && <Runs names={rows.first.names} runs={rows.first.runs} />}
      <Warnings of={rows.first?.warnings ?? []} />
      <DataTable
        label="Changes"
        columns={columns}
        rows={rows}
        sort={sort}
        onSort={setSort}
        onOpen={({ runs }) => openRow(runs[0]?.id ?? null)}
        mark={({ runs }) =>
          row !== null && runs[0]?.id === row
            ? "selected"
            : !runs.some((run) => run.notable) && "quiet"
        }
        empty="No device op lies in the range and passes the filters."
      />
    </>
  );
}

function Runs({ names, runs }: { names: string[]; runs: ComparedRun[] }): ReactNode {
  // Gaps and elapsed time are those of whole runs.
  const isWhole = runs.every((run) => run.matched.count === run.totals.device_ops);
  return (
    <table aria-label="Runs" className={styles.runs}>
      <Head
        titles={[
          "Report",
          "Device ops",
          "Device time",
          "Against A",
          ...(isWhole ? ["Gaps", "Elapsed"] : []),
        ]}
      />
      <tbody>
        {runs.map(({ file, origin, matched, totals }, index) => (
          <tr key={index}>
            <td className="clip" title={file}>
              <strong>{LETTERS[index]}</strong> {names[index]} <OriginBadge origin={origin} />
            </td>
            <td className="number">{count(matched.count)}</td>
            <td className="number">{timeOf(matched, micros)}</td>
            <td className="number">
              <strong>{index > 0 && <Difference of={matched} />}</strong>
            </td>
            {isWhole && <td className="number">{micros(totals.gap_us)}</td>}
            {isWhole && (
              <td className="number">
                {atLeast(micros(totals.elapsed_us), matched.complete || totals.elapsed_us === null)}
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** What `ttl-trace diff` says of this run's ops and another's, or of several others'. */

import type { ReactNode } from "react";

import type {
  Compared,
  ComparedOps,
  ComparedWindow,
  OpsInRun,
} from "../../api/generated/performance";
import { atLeast, classes, count, micros, UNKNOWN } from "../../format";
import { useChoice, useNumber } from "../../state/address";
import { choosePartners, swapSides, useChosenPartners } from "../../state/partners";
import { Checkbox, Menu, Select } from "../../ui/controls";
import { PageLink } from "../../ui/links";
import { Badge, Message, OriginBadge } from "../../ui/marks";
import { NoPartner } from "../../ui/NoPartner";
import { Loaded, Warnings } from "../../ui/states";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { Head } from "../../ui/table/Head";
import { useServerRows, useSort } from "../../ui/table/rows";
import { microseconds } from "./parts";
import styles from "./performance.module.css";
import { openRow, useOpsQuery } from "./view";

const LETTERS = ["A", "B", "C", "D", "E", "F"];
const FOLDS = ["alike", "op", "none"] as const;
const LONGEST_NAME = 20;

export function CompareTools(): ReactNode {
  const choice = useChosenPartners("ops");
  const [fold, setFold] = useChoice("fold", FOLDS);
  const { choices = [] } = choice.query.data ?? {};
  if (choices.length === 0) return null;
  const against = choice.chosen.map(({ id }) => id);
  const choose = (id: string, on: boolean) => {
    const kept = against.filter((other) => other !== id);
    choosePartners((on ? [...kept, id] : kept).slice(1 - LETTERS.length));
  };
  return (
    <>
      <Select
        label="Sum"
        value={fold}
        choices={[
          ["alike", "What changed"],
          ["op", "Sum by op code"],
          ["none", "Every op"],
        ]}
        onChange={setFold}
      />
      <Menu label="Compare with">
        {choices.map(({ id, name }) => (
          <Checkbox
            key={id}
            label={name}
            value={against.includes(id)}
            onChange={(on) => choose(id, on)}
          />
        ))}
      </Menu>
      <button disabled={against.length === 0} onClick={() => swapSides(choice)}>
        Swap sides
      </button>
    </>
  );
}

export function CompareView(): ReactNode {
  const { query, chosen, swap } = useChosenPartners("ops");
  const against = chosen.map(({ id }) => id);
  return (
    <Loaded query={query} what="the other reports">
      {(partners) =>
        against.length > 0 ? (
          <Comparison key={[against, swap].join()} against={against} swap={swap} />
        ) : (
          <NoPartner of={partners} holding="an ops CSV" />
        )
      }
    </Loaded>
  );
}

/** What the run at this position is called, as in the server's warnings. */
function sideOf(at: number, all: unknown[]): string {
  return (all.length === 2 ? ["Before", "After"] : LETTERS)[at] ?? "";
}

/** Runs' names mostly differ in their ends. */
function shortened(name: string): string {
  return name.length > LONGEST_NAME ? `…${name.slice(1 - LONGEST_NAME)}` : name;
}

function signed(value: number, text: string): string {
  return `${value > 0 ? "+" : value < 0 ? "−" : ""}${text}`;
}

function Difference({
  of: { time, notable },
}: {
  of: Pick<OpsInRun, "time" | "notable">;
}): ReactNode {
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
  if (run.count === 0) return before > 0 && <Badge>removed</Badge>;
  if (before === 0) return <Badge>added</Badge>;
  const counts = before === run.count ? [] : [`${count(before)} → ${count(run.count)} ops`];
  const text = [...counts, ...run.changes].join("; ").replaceAll(" -> ", " → ");
  return <span title={text}>{text}</span>;
}

function timeOf(run: OpsInRun | undefined, format = microseconds): string {
  if (!run?.count) return "";
  return atLeast(format(run.time.after_us), run.complete || run.time.after_us === null);
}

function columnsOf(reports: Compared[], own: number): Column<ComparedOps>[] {
  const ofRun = ({ id, name, has_files }: Compared, at: number): Column<ComparedOps>[] => {
    const [side, isPair] = [sideOf(at, reports), reports.length === 2];
    const cell = (show: (run: OpsInRun, first?: OpsInRun) => ReactNode) => (ops: ComparedOps) => {
      const run = ops.runs[at];
      return run && show(run, ops.runs[0]);
    };
    const linked = (run: OpsInRun) =>
      run.id === null || at === own || !has_files ? (
        timeOf(run)
      ) : (
        <PageLink
          to="/performance"
          params={{ report: id, row: run.id }}
          title={`Open ID ${run.id} of ${name}`}
        >
          {timeOf(run)}
        </PageLink>
      );
    const title = isPair ? `${side}, µs` : `${side}: ${shortened(name)}, µs`;
    const time: Column<ComparedOps> = {
      title,
      help: name,
      width: Math.max(92, 7 * title.length + 16),
      numeric: true,
      sort: at === 0 ? "time" : undefined,
      cell: cell(linked),
    };
    if (at === 0) return [time];
    return [
      time,
      {
        title: isPair ? "Change" : `${side} − A`,
        width: 156,
        numeric: true,
        sort: at === 1 ? "change" : undefined,
        cell: cell((run) => <Difference of={run} />),
      },
      {
        title: isPair ? "Also changed" : `Changed in ${side}`,
        width: 130,
        grow: 3,
        cell: cell((run, first) => whatChanged(first, run)),
      },
    ];
  };
  return [
    {
      title: "ID",
      help: "In the open report, of the op that differs most. It sorts in the order of the run",
      width: 54,
      sort: "order",
      cell: ({ runs }) => <span className="quiet">{runs[own]?.id}</span>,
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
      cell: ({ runs }) => count(Math.max(...runs.map((run) => run.count))),
    },
    ...reports.flatMap(ofRun),
  ];
}

function Comparison(props: { against: string[]; swap: boolean }): ReactNode {
  const [fold] = useChoice("fold", FOLDS);
  const [row] = useNumber("row");
  const [sort, setSort] = useSort<string>({ sort: "change", descending: true });
  const rows = useServerRows("performance/compare", { ...useOpsQuery(), ...sort, ...props, fold });
  return (
    <Loaded query={{ data: rows.first, error: rows.error }} what="the runs to compare">
      {(compared) => {
        const { reports, own, runs, tally, warnings } = compared;
        const hasOps = runs.some((run) => run.matched.count > 0);
        return (
          <>
            <Runs of={compared} />
            <Warnings of={warnings} />
            <p className="quiet" data-testid="tally">
              Ops: {tally.changed}. {fold === "alike" && tally.by_chance}
            </p>
            <DataTable
              label="Changes"
              columns={columnsOf(reports, own)}
              rows={rows}
              sort={sort}
              onSort={setSort}
              onOpen={({ runs }) => openRow(runs[own]?.id ?? null)}
              mark={({ runs }) =>
                row !== null && runs[own]?.id === row
                  ? "selected"
                  : !runs.some((run) => run.notable) && "quiet"
              }
              empty={
                hasOps
                  ? "No op changed by enough to be listed."
                  : "No device op lies in the range and passes the filters."
              }
            />
          </>
        );
      }}
    </Loaded>
  );
}

function Runs({ of: { reports, runs } }: { of: ComparedWindow }): ReactNode {
  // Gaps and elapsed time are those of whole runs.
  const isWhole = runs.every((run) => run.matched.count === run.totals.device_ops);
  const parts = runs.flatMap((run, at) => run.parts.map((part) => ({ ...part, at })));
  const changed = parts.filter((part) => part.notable).length;
  return (
    <>
      <table aria-label="Runs" className={styles.runs}>
        <Head
          titles={[
            "Report",
            "Device ops",
            "Device time",
            runs.length === 2 ? "Change" : "Against A",
            ...(isWhole ? ["Gaps", "Elapsed"] : []),
          ]}
        />
        <tbody>
          {runs.map(({ file, origin, matched, totals, part }, at) => (
            <tr key={at}>
              <td title={file}>
                <strong>
                  {sideOf(at, runs)}: {reports[at]?.name}
                </strong>{" "}
                <span className="quiet">{part && <Message text={part} />}</span>{" "}
                <OriginBadge origin={origin} />
              </td>
              <td className="number">{count(matched.count)}</td>
              <td className="number">{timeOf(matched, micros)}</td>
              <td className="number">
                <strong>{at > 0 && <Difference of={matched} />}</strong>
              </td>
              {isWhole && <td className="number">{micros(totals.gap_us)}</td>}
              {isWhole && (
                <td className="number">
                  {atLeast(
                    micros(totals.elapsed_us),
                    matched.complete || totals.elapsed_us === null,
                  )}
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {parts.length > 0 && (
        <details className={styles.runs}>
          <summary>
            Beside that pass: {changed} of {parts.length} came, went or changed
          </summary>
          <table aria-label="Beside that pass">
            <Head titles={["Part, once", "Before", "After", "Change"]} />
            <tbody>
              {parts.map((part, index) => (
                <tr key={index}>
                  <td>
                    {runs.length > 2 && `${sideOf(part.at, runs)}: `}
                    <Message text={part.name} />
                  </td>
                  <td className="number">{micros(part.before_us)}</td>
                  <td className="number">{micros(part.after_us)}</td>
                  <td className="number">
                    <Difference of={{ time: part, notable: part.notable }} />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </details>
      )}
    </>
  );
}

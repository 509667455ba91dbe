/** Every candidate, with the ways to its kernel and to a comparison. */

import type { ReactNode } from "react";

import type { Candidate, TunerResult } from "../../api/generated/tuner";
import { bytes, count } from "../../format";
import { useNumber, useText } from "../../state/address";
import { candidateId } from "../../state/shared";
import { PageLink } from "../../ui/links";
import { Badge, Message } from "../../ui/marks";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { useServerRows, useSort } from "../../ui/table/rows";
import { compare, speedupOf, titleOf } from "./candidates";
import styles from "./tuner.module.css";

export function CandidateTable({ tuning, ranking }: TunerResult): ReactNode {
  const { baseline, settings } = tuning;
  const [sort, setSort] = useSort<string>({ sort: "cycles", descending: false });
  const rows = useServerRows("tuner/candidates", sort);
  const [[report], [picked, pick]] = [useText("report"), useNumber("candidate")];
  const chosen = ranking.find(({ id }) => id === picked);
  const before = chosen?.has_logs ? chosen : baseline;
  const longest = (at: number) => Math.max(...ranking.map((it) => it.values[at]?.length ?? 0));
  const columns: Column<Candidate>[] = [
    { title: "#", width: 52, sort: "id", cell: ({ id }) => id },
    ...settings.map((name, at): Column<Candidate> => ({
      // A setting may be named as another column is.
      title: `${name} `,
      help: name,
      width: Math.min(220, 32 + 8 * Math.max(4, name.length, longest(at))),
      sort: String(at),
      cell: ({ values }) => <code title={values[at]}>{values[at]}</code>,
    })),
    {
      title: "Cycles",
      help: "The sum over all launches",
      width: 104,
      numeric: true,
      sort: "cycles",
      cell: ({ cycles }) => count(cycles),
    },
    {
      title: "Speedup",
      help: "Over the baseline. ~ marks a gain smaller than the model's error",
      width: 84,
      numeric: true,
      cell: (row) => (row.id === baseline.id ? "baseline" : speedupOf(row)),
    },
    {
      title: "L1",
      help: "The most that one launch's dataflow buffers take on a node",
      width: 84,
      numeric: true,
      sort: "l1",
      cell: ({ l1_bytes }) => bytes(l1_bytes),
    },
    { title: "Verdict, or why it is rejected", width: 220, grow: 1, cell: outcomeOf },
    {
      title: "Line by line",
      help: "Click a row to compare the others with that one",
      width: 220,
      cell: ({ id, has_logs }) =>
        has_logs ? (
          <span className={styles.ways}>
            <PageLink to="/kernel" params={{ report: candidateId(report, id) }}>
              Kernel
            </PageLink>
            {id !== before.id && before.has_logs && (
              <button className="link" onClick={() => compare(before.id, id)}>
                Compare with #{before.id}
              </button>
            )}
          </span>
        ) : (
          <span className="quiet">no logs</span>
        ),
    },
  ];
  return (
    <>
      <DataTable
        label="Candidates"
        columns={columns}
        rows={rows}
        sort={sort}
        onSort={setSort}
        onOpen={({ id }) => pick(id === picked ? null : id)}
        mark={({ id, rejected }) => (id === picked ? "selected" : rejected !== null && "quiet")}
        empty="The tuner has tried nothing yet."
      />
      {chosen && (
        <section aria-label="Candidate" className={styles.chosen}>
          <b>{titleOf(chosen, tuning)}</b> {outcomeOf(chosen)}
          {chosen.warnings.map((warning, index) => (
            <p key={index}>
              <Badge tone="warn">warning</Badge> <Message text={warning} />
            </p>
          ))}
        </section>
      )}
    </>
  );
}

function outcomeOf({ rejected, verdict }: Candidate): ReactNode {
  if (rejected === null) return verdict;
  const [reason, ...details] = rejected.split(": ");
  return (
    <span title={rejected}>
      <Badge tone="bad">{reason}</Badge> <Message text={details.join(": ")} />
    </span>
  );
}

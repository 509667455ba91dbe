/** Which op is slow, where the time went, and what those figures rest on. */

import type { ReactNode } from "react";

import type { PeaksSource, Summary } from "../../api/generated/performance";
import { atLeast, count, micros, percent, plural, sentence } from "../../format";
import { setParams } from "../../state/address";
import { IS_FILE } from "../../state/root";
import { Message, OriginBadge } from "../../ui/marks";
import { Causes, limitsOf, RemarkLines } from "../../ui/OpsFindings";
import { Warnings } from "../../ui/states";
import { Action } from "./parts";
import { Passes } from "./Passes";
import styles from "./performance.module.css";
import {
  CARDS,
  openRow,
  showAlike,
  showCause,
  showView,
  useScope,
  USUAL_ROWS,
  WHOLE_FILE,
} from "./view";

/** The page says these in its own words, with a control in place of a flag. */
const RETOLD = ["assumed_arch", "nothing_after_signpost", "no_ops"];
/** Less than this is rounding. */
const LEAST_OVERLAP_US = 0.05;

const SOURCES: Record<PeaksSource, string> = {
  flag: "as chosen",
  csv: "from the CSV",
  device_log: "from the device log",
  assumed: "assumed, since no file names the chip",
};

export function Answer({ summary }: { summary: Summary }): ReactNode {
  return (
    <div className={styles.answer}>
      <Passes parts={summary.parts} />
      <p className={styles.headline}>
        <Headline summary={summary} /> <OriginBadge origin={summary.origin} />
      </p>
      <Figures summary={summary} />
      <div className={styles.causes}>
        <Causes
          causes={summary.causes}
          link={(word) => <Action run={() => showCause(word)}>{word}</Action>}
        />
      </div>
      <p className={styles.basis} data-testid="basis">
        <Rows summary={summary} />
        <Peaks summary={summary} />
        <Link summary={summary} />
      </p>
      <Remarks summary={summary} />
      <Warnings of={summary.warnings.filter(({ kind }) => !RETOLD.includes(kind))} />
    </div>
  );
}

function Headline({ summary }: { summary: Summary }): ReactNode {
  const { totals, costliest, slowest_op: slowest } = summary;
  if (!slowest) {
    if (totals.device_ops + totals.host_ops === 0) return <strong>There are no ops here.</strong>;
    if (totals.device_ops === 0) return <strong>Every op ran on the host.</strong>;
    const ops = plural(totals.device_ops, "device op");
    return <strong>Nothing can be ranked: there is a device time for 0 of {ops}.</strong>;
  }
  const name = (text: string, run: () => void) => (
    <Action run={run}>
      <strong>{text}</strong>
    </Action>
  );
  const alike = costliest?.alike;
  const listAlike = () => costliest && showAlike(costliest.id);
  return (
    <>
      <span>
        Slowest: {name(slowest.name, () => openRow(slowest.id))}, {micros(slowest.device_time_us)},{" "}
        {percent(slowest.kernel_percent)} of the device time.
      </span>{" "}
      {alike && alike.count > 1 && (
        <span>
          {costliest.id === slowest.id ? (
            <>It runs {name(`${count(alike.count)} times`, listAlike)}</>
          ) : (
            <>
              Costliest: {name(costliest.name, listAlike)}, {count(alike.count)} times
            </>
          )}
          : {micros(alike.device_time_us)}, {percent(alike.kernel_percent)}.
        </span>
      )}
    </>
  );
}

function Figures({ summary }: { summary: Summary }): ReactNode {
  const { totals } = summary;
  const { no_merge_devices } = useScope();
  const complete = totals.timed_ops === totals.device_ops;
  const advice = summary.advice.find((advice) => advice.saving_us);
  const figure = (name: string, value: string, remark?: ReactNode) => (
    <span data-testid={name}>
      <span className="quiet">{name}</span> <strong>{value}</strong> {remark}
    </span>
  );
  const ops = plural(totals.device_ops, "op");
  return (
    <div className={styles.figures}>
      {totals.device_time_us !== null &&
        figure(
          "Device time",
          atLeast(micros(totals.device_time_us), complete),
          <>
            {complete ? (
              `in ${ops}`
            ) : (
              <span className="warn">
                with a time for {count(totals.timed_ops)} of {ops}
              </span>
            )}
            {no_merge_devices && totals.chips > 1 && `, summed over ${totals.chips} chips`}
          </>,
        )}
      {totals.gap_us !== null &&
        figure(
          "Gaps",
          micros(totals.gap_us),
          summary.gap_verdict && (
            <span className="warn">
              ({percent(summary.gap_percent)}): it {summary.gap_verdict}
            </span>
          ),
        )}
      {totals.elapsed_us !== null &&
        totals.timed_ops > 1 &&
        figure(
          "Elapsed",
          atLeast(micros(totals.elapsed_us), complete),
          (totals.overlap_us ?? 0) >= LEAST_OVERLAP_US &&
            `(ops overlap by ${micros(totals.overlap_us)})`,
        )}
      {totals.host_ops > 0 &&
        figure("Host", micros(totals.host_time_us), `in ${plural(totals.host_ops, "op")}`)}
      {totals.dram_percent !== null &&
        figure(
          "DRAM",
          atLeast(percent(totals.dram_percent), totals.dram_basis !== "lower_bound"),
          "of the peak",
        )}
      {advice && (
        <Action run={() => showView("advice")}>
          Advice saves up to {micros(advice.saving_us)}
        </Action>
      )}
    </div>
  );
}

/** One line, which opens to show them all. */
function Remarks({ summary: { remarks } }: { summary: Summary }): ReactNode {
  const first = remarks.at(-1)?.sentences[0];
  if (!first) return null;
  const titles = remarks.map(({ label }) =>
    label === "Compiles" ? "Ops compile again" : "The chips differ",
  );
  return (
    <details className={styles.remarks} data-testid="remarks">
      <summary className="clip quiet">
        <b className="warn">{[...new Set(titles)].join(". ")}.</b>{" "}
        <span>
          <Message text={first[0]} />
        </span>
      </summary>
      <RemarkLines of={remarks} link={(id) => <Action run={() => openRow(id)}>Open it</Action>} />
    </details>
  );
}

function Rows({ summary }: { summary: Summary }): ReactNode {
  const { totals } = summary;
  const scope = useScope();
  const [first, last] = [scope.first_row ?? null, scope.last_row ?? null];
  const limits = [
    ...limitsOf(summary),
    first !== null && `from ID ${first}`,
    last !== null && `up to ID ${last}`,
    summary.narrowed && "in the range of operations",
    scope.no_host_ops && "on a device",
  ].filter(Boolean);
  const rows = plural(summary.rows_in_file, "row");
  return (
    <>
      {limits.length > 0 && (
        <>
          Of {rows}, those {limits.join(" and ")}.{" "}
          <Action run={() => setParams(WHOLE_FILE, { push: true })}>Whole file</Action>
          {" · "}
        </>
      )}
      {summary.warnings.some(({ kind }) => kind === "nothing_after_signpost") &&
        "No op follows the last signpost, so the signposts choose nothing; choose a part under Options. "}
      {totals.chips > 1 &&
        !scope.no_merge_devices &&
        `${totals.chips} chips merged: an op takes its slowest chip's time, a collective the mean. `}
    </>
  );
}

function Peaks({ summary }: { summary: Summary }): ReactNode {
  const { peaks, suggested_arch } = summary;
  // No file tells a P100 from a P150.
  const mayBeP100 =
    peaks.arch === "blackhole" && peaks.source !== "flag" && summary.origin !== "modelled";
  const card = (arch: string | null) => CARDS.find(([card]) => card === arch);
  const suggested = card(suggested_arch);
  const name = card(peaks.arch)?.[1] ?? peaks.arch;
  const rates =
    peaks.dram_gb_per_s === null
      ? "unknown"
      : `${count(peaks.dram_gb_per_s)} GB/s, ${count(peaks.cores)} cores`;
  return (
    <>
      <span className={peaks.source === "assumed" ? "warn" : undefined}>
        Peaks of {name} ({SOURCES[peaks.source]}): {rates}.
      </span>{" "}
      {mayBeP100 && !IS_FILE && (
        <>
          <Action run={() => setParams({ arch: "p100" }, { push: true })}>
            Was it a P100?
          </Action>{" "}
        </>
      )}
      {suggested && !IS_FILE && (
        <>
          <Action run={() => setParams({ arch: suggested[0] }, { push: true })}>
            The clock is that of {suggested[1]}: use its peaks.
          </Action>{" "}
        </>
      )}
    </>
  );
}

function Link({ summary: { link } }: { summary: Summary }): ReactNode {
  const { first, last } = useScope();
  if (!link) {
    return (
      (first ?? last ?? null) !== null && (
        <span className="warn">
          The range of operations does not apply, since no row is linked to one.
        </span>
      )
    );
  }
  const method = link.method === "order" ? "inferred from their order" : "by call count";
  return `${count(link.linked_rows)} of ${plural(link.device_rows, "row")} linked to operations, ${method}.`;
}

/** Why a view has no ops, and the way to some. */
export function NoOps({ summary }: { summary: Summary }): ReactNode {
  const { no_host_ops } = useScope();
  if (summary.rows_in_file === 0) {
    return "The file holds no ops: the program ran none, or the profiler stopped early.";
  }
  if (summary.totals.device_ops + summary.totals.host_ops > 0) return "No op passes the filters.";
  if (summary.refusal !== null || summary.region !== null) {
    return (
      <>
        <Message text={sentence(summary.refusal ?? "the rows that are chosen lack that region")} />{" "}
        <Action run={() => setParams(USUAL_ROWS, { push: true })}>Show the usual rows</Action>
      </>
    );
  }
  return (
    <>
      No op lies within the signposts and ranges that are chosen
      {no_host_ops && ", and host ops are hidden"}.{" "}
      <Action run={() => setParams(WHOLE_FILE, { push: true })}>Show the whole file</Action>
    </>
  );
}

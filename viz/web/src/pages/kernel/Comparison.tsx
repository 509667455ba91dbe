/** What `ttl-trace diff` says of two runs' kernels, with the lines side by side. */

import { useMemo } from "react";
import type { ReactNode } from "react";

import type {
  ComparedKernels,
  KernelComparison,
  LineDiff,
  ThreadDiff,
} from "../../api/generated/kernel";
import { atLeast, count, plural, UNKNOWN } from "../../format";
import { useFlag } from "../../state/address";
import { Code, highlight } from "../../ui/code";
import { Checkbox } from "../../ui/controls";
import { Bar, Message, OriginBadge } from "../../ui/marks";
import { Warnings } from "../../ui/states";
import styles from "./Comparison.module.css";

const SIDES = ["Before", "After"] as const;

type Change = Pick<LineDiff, "before" | "after" | "change_percent" | "trend">;

export function AllLines(): ReactNode {
  const [all, setAll] = useFlag("all_lines");
  return <Checkbox label="Unchanged lines too" value={all} onChange={setAll} />;
}

interface Props {
  of: ComparedKernels;
  /** It is given a launch of the open run, whose operation is to be shown. */
  onLaunch: (launch: number) => void;
}

export function Comparison({ of: { runs, own, launches, diff }, onLaunch }: Props): ReactNode {
  const { total, shown, tally, signposts } = diff;
  const names = runs.map(({ name }, at) => name + (launches ? `, launch ${launches[at]}` : ""));
  const isAlone = diff.operations.length === 1;
  const verdict = (at: number) => (
    <p className="quiet">
      <Message text={shown?.verdicts[at] ?? ""} />
    </p>
  );
  return (
    <div className={styles.comparison}>
      <Warnings of={diff.warnings} />
      <div className={styles.sides}>
        {SIDES.map((side, at) => (
          <section key={side} aria-label={side}>
            <h2>
              {side}: {names[at]} <OriginBadge origin={diff.origins[at] ?? ""} />
            </h2>
            <p>
              {count(at ? total.after : total.before)} cycles
              {total.launches.some((each) => each > 1) &&
                ` in ${count(total.launches[at])} launch${total.launches[at] === 1 ? "" : "es"}`}{" "}
              <b>{at === 1 && <Difference change={total} />}</b>
            </p>
            {isAlone && verdict(at)}
          </section>
        ))}
      </div>
      {diff.operations.length > 1 && <Operations diff={diff} own={own} onLaunch={onLaunch} />}
      <div>
        {shown && (
          <p>
            <b>{shown.title}</b>
            {tally && <span className="quiet"> · Of its lines, {tally}.</span>}
          </p>
        )}
        {!isAlone && (
          <div className={styles.sides}>
            {verdict(0)}
            {verdict(1)}
          </div>
        )}
        <table aria-label="Comparison" className={styles.lines}>
          <colgroup>
            {[40, undefined, 110, 48, undefined, 110, 80].map((width, at) => (
              <col key={at} style={{ width }} />
            ))}
          </colgroup>
          <thead>
            <tr>
              {SIDES.flatMap((side, at) => [
                <th key={side} colSpan={2} className="clip" title={names[at]}>
                  {side}: {names[at]}
                </th>,
                <th
                  key={`${side} cycles`}
                  className="number"
                  title="Of the average launch. A line's are of the average node, and a RISC's of the slowest"
                >
                  Cycles
                </th>,
              ])}
              <th className="number">Change</th>
            </tr>
          </thead>
          {shown?.threads.map((thread) => (
            <Thread key={thread.thread} thread={thread} />
          ))}
          <tbody>
            {signposts.map((signpost, index) => (
              <Totals
                key={index}
                name={`Signpost ${signpost.name} on ${signpost.thread}`}
                change={signpost}
                complete={signpost.complete}
                cell="td"
              />
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}

function Operations(props: {
  diff: KernelComparison;
  own: number;
  onLaunch: Props["onLaunch"];
}): ReactNode {
  const { diff, own, onLaunch } = props;
  return (
    <div className={styles.operations}>
      <table aria-label="Operations compared">
        <thead>
          <tr>
            <th>Operation, the largest difference first</th>
            {["Launches", "Mean before", "Mean after", "Change"].map((title) => (
              <th key={title} className="number">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {diff.operations.map((operation, index) => {
            const { title, launches, before, after } = operation;
            const launch = operation.first_launch[own];
            return (
              <tr key={index} aria-current={operation.is_shown || undefined}>
                <td>
                  {launch == null ? (
                    title
                  ) : (
                    <button className="link wraps" onClick={() => onLaunch(launch)}>
                      {title} <span className="quiet">(launch {launch})</span>
                    </button>
                  )}
                </td>
                <td className="number">
                  {[...new Set(launches)].map((n) => count(n)).join(" → ")}
                </td>
                <td className="number">{count(before)}</td>
                <td className="number">{count(after)}</td>
                <td className="number">
                  <Difference change={operation} />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {diff.more_operations > 0 && (
        <p className="quiet">
          <code>ttl-trace diff</code> has {plural(diff.more_operations, "more operation")}.
        </p>
      )}
    </div>
  );
}

function Totals(props: {
  name: string;
  change: Change;
  complete: boolean;
  cell: "td" | "th";
}): ReactNode {
  const { name, change, complete, cell: Cell } = props;
  return (
    <tr>
      {[change.before, change.after].flatMap((cycles, at) => [
        <Cell key={at} colSpan={2}>
          {cycles !== null && name}
        </Cell>,
        <Cell key={`${at} cycles`} className="number">
          {cycles !== null && atLeast(count(cycles), complete)}
        </Cell>,
      ])}
      <Cell className="number">
        {/* A RISC's time holds its waits for the others, so it is no verdict on that RISC. */}
        <Difference change={change} complete={complete} isQuiet={Cell === "th"} />
      </Cell>
    </tr>
  );
}

/** The diff lists removed lines last; here each follows the line that stood before it. */
function inOrder(lines: LineDiff[]): LineDiff[] {
  const ordered = lines.filter((line) => line.line_after !== null);
  for (const removed of lines.filter((line) => line.line_after === null)) {
    const isAbove = (line: LineDiff) => (line.line_before ?? Infinity) < (removed.line_before ?? 0);
    ordered.splice(ordered.findLastIndex(isAbove) + 1, 0, removed);
  }
  return ordered;
}

function Thread({ thread }: { thread: ThreadDiff }): ReactNode {
  const [all] = useFlag("all_lines");
  const most = Math.max(1, ...thread.lines.flatMap((line) => [line.before ?? 0, line.after ?? 0]));
  const kindOf = ({ line_before, line_after, source_before }: LineDiff) =>
    line_before === null ? "added" : line_after === null ? "removed" : source_before && "edited";
  const lines = inOrder(thread.lines).filter((line) => all || line.listed);
  const name = [thread.thread, thread.kernel].filter(Boolean).join(" ");
  return (
    <tbody>
      <Totals name={name} change={thread} complete cell="th" />
      {lines.map((line, index) => {
        const sides = [
          [line.line_before, line.source_before ?? line.source, line.before],
          [line.line_after, line.source, line.after],
        ] as const;
        return (
          <tr key={index}>
            {sides.flatMap(([number, text, cycles], at) => [
              <td key={`${at} number`} className="quiet number">
                {number}
              </td>,
              <td key={`${at} text`} data-change={(number !== null && kindOf(line)) || undefined}>
                {number !== null && <Text text={text ?? ""} />}
              </td>,
              <td key={`${at} cycles`} className="number">
                {cycles !== null && (
                  <Bar share={cycles / most} color="heat">
                    {atLeast(count(cycles), thread.complete)}
                  </Bar>
                )}
              </td>,
            ])}
            <td className="number">
              <Difference change={line} complete={thread.complete} isQuiet={!line.listed} />
            </td>
          </tr>
        );
      })}
    </tbody>
  );
}

function Text({ text }: { text: string }): ReactNode {
  const [line] = useMemo(() => highlight(text, /[;{}]$/.test(text) ? "cpp" : "python"), [text]);
  return (
    <code>
      <Code line={line ?? []} />
    </code>
  );
}

function Difference(props: { change: Change; complete?: boolean; isQuiet?: boolean }): ReactNode {
  const { before, after, change_percent: change, trend } = props.change;
  if (before === null || after === null) {
    return before === after ? UNKNOWN : before === null ? "added" : "removed";
  }
  if (change === null || props.complete === false) return UNKNOWN;
  return (
    <span className={props.isQuiet || !trend ? "quiet" : trend === "slower" ? "bad" : "good"}>
      {change < 0 ? "−" : "+"}
      {count(Math.abs(change), 1)}%
    </span>
  );
}

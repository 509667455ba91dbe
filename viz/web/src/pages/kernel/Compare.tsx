/** This launch beside an earlier one, with their lines aligned by text. */

import { useMemo } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Comparison, LaunchRow, LineDiff, ThreadDiff } from "../../api/generated/kernel";
import { atLeast, count, UNKNOWN } from "../../format";
import { setParams, useFlag, useNumber, useText } from "../../state/address";
import { NO_LAUNCH } from "../../state/launch";
import { JOINER, useCatalog } from "../../state/shared";
import { Code, highlight } from "../../ui/code";
import { Checkbox, Menu, Select } from "../../ui/controls";
import { Toolbar } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Bar, Message, OriginBadge } from "../../ui/marks";
import { Empty, Loaded, Warnings } from "../../ui/states";
import { launchName } from "./address";
import styles from "./Kernel.module.css";
import { LaunchChoice } from "./LaunchList";

/** Smaller changes are not coloured, as in `ttl-trace diff`. */
const NOTABLE_PERCENT = 1;

interface Change {
  before: number | null;
  after: number | null;
  change_percent: number | null;
}

export function Compare({ row, launches }: { row: LaunchRow; launches: number }): ReactNode {
  const [[own], [named], [base]] = [useText("report"), useText("against"), useNumber("base")];
  const [onlyChanges, setOnlyChanges] = useFlag("changes");
  const others = (useCatalog().data?.reports ?? []).filter(
    ({ id, parts }) => parts.includes("logs") && !own.split(JOINER).includes(id),
  );
  const against = named === own ? "" : named || (others[0]?.id ?? "");
  const enabled = !!against || launches > 1;
  const query = useApi("kernel/compare", { launch: row.launch, against, base }, { enabled });
  if (!enabled && !others.length) {
    return (
      <Empty>
        <p>
          There is nothing to compare with: this report has one launch, and no other with a device
          log is open. <PageLink to="/reports">Open another report</PageLink>
          <Message text=", or pass `--path` twice." />
        </p>
      </Empty>
    );
  }
  const before = query.data?.before;
  const swap = (earlier: number) => {
    const reports = against && { report: against, against: own, first: null, last: null };
    setParams({ ...reports, ...NO_LAUNCH, launch: earlier, base: row.launch }, { push: true });
  };
  return (
    <>
      <Toolbar>
        <span className="quiet">Compare with</span>
        <Select
          label="Report to compare with"
          value={against || own}
          choices={[[own, "This report"], ...others.map(({ id, name }) => [id, name] as const)]}
          onChange={(against) => setParams({ against, base: null }, { push: true })}
        />
        <Menu key={`${against} ${base}`} label={before ? `Launch ${before.launch}` : "Launch"}>
          <div className={styles.picker}>
            <LaunchChoice
              report={against}
              selected={before?.launch}
              onOpen={(base) => setParams({ base }, { push: true })}
            />
          </div>
        </Menu>
        <button disabled={!before} onClick={() => before && swap(before.launch)}>
          Swap sides
        </button>
        <Checkbox label="Only what changed" value={onlyChanges} onChange={setOnlyChanges} />
      </Toolbar>
      {enabled ? (
        <Loaded query={query} what="both launches">
          {(comparison) => <Sides comparison={comparison} onlyChanges={onlyChanges} />}
        </Loaded>
      ) : (
        <Empty>This report has only one launch. Choose another report.</Empty>
      )}
    </>
  );
}

function Sides(props: { comparison: Comparison; onlyChanges: boolean }): ReactNode {
  const { before, after, headlines, diff } = props.comparison;
  const [operation] = diff.operations;
  const side = (title: string, row: LaunchRow, origin: string, at: 0 | 1) => (
    <section aria-label={title}>
      <b>
        {title}: {launchName(row)}
      </b>
      , {count(at ? operation?.after : operation?.before)} cycles{" "}
      {at === 1 && operation && <Difference change={operation} />} <OriginBadge origin={origin} />
      <p className="quiet">
        <Message text={headlines[at] ?? ""} />
      </p>
    </section>
  );
  return (
    <div className={styles.scrolls}>
      <Warnings of={diff.warnings} />
      <div className={styles.sides}>
        {side("Before", before, diff.before.origin, 0)}
        {side("After", after, diff.after.origin, 1)}
      </div>
      <table aria-label="Comparison" className={styles.diff}>
        <colgroup>
          {[40, undefined, 110, 48, undefined, 110, 80].map((width, at) => (
            <col key={at} style={{ width }} />
          ))}
        </colgroup>
        <thead>
          <tr>
            {["Before", "After"].flatMap((title) => [
              <th key={title} colSpan={2}>
                {title}
              </th>,
              <th
                key={`${title} cycles`}
                className="number"
                title="A line's are of the average node; a RISC's of the slowest"
              >
                Cycles
              </th>,
            ])}
            <th className="number">Change</th>
          </tr>
        </thead>
        {operation?.threads.map((thread) => (
          <Thread key={thread.thread} thread={thread} onlyChanges={props.onlyChanges} />
        ))}
        <tbody>
          {diff.signposts.map((signpost, index) => (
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
        <Difference change={change} complete={complete} />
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

function Thread({ thread, onlyChanges }: { thread: ThreadDiff; onlyChanges: boolean }): ReactNode {
  const most = Math.max(1, ...thread.lines.flatMap((line) => [line.before ?? 0, line.after ?? 0]));
  const least = (Math.max(thread.before ?? 0, thread.after ?? 0) * NOTABLE_PERCENT) / 100;
  const matters = (line: LineDiff) => Math.abs((line.after ?? 0) - (line.before ?? 0)) >= least;
  const kindOf = ({ line_before, line_after, source_before }: LineDiff) =>
    line_before === null ? "added" : line_after === null ? "removed" : source_before && "edited";
  const lines = inOrder(thread.lines).filter(
    (line) => !onlyChanges || matters(line) || kindOf(line),
  );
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
              <Difference change={line} complete={thread.complete} isQuiet={!matters(line)} />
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
  const { before, after, change_percent: change } = props.change;
  if (before === null || after === null) {
    return before === after ? UNKNOWN : before === null ? "added" : "removed";
  }
  if (change === null || props.complete === false) return UNKNOWN;
  const isQuiet = props.isQuiet || Math.abs(change) < NOTABLE_PERCENT;
  return (
    <span className={isQuiet ? "quiet" : change > 0 ? "bad" : "good"}>
      {change < 0 ? "−" : "+"}
      {count(Math.abs(change), 1)}%
    </span>
  );
}

/** Each thread's source with its costs, and the C++ of the selected thread beside it. */

import { useEffect, useMemo, useRef } from "react";
import type { CSSProperties, ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Annotated, Listing, OtherEnd, Signpost, SourceRow } from "../../api/generated/kernel";
import { atLeast, classes, count, fileName, plural } from "../../format";
import { setParams } from "../../state/address";
import { useKeys } from "../../state/keys";
import { Code, highlight } from "../../ui/code";
import type { CodeLine } from "../../ui/code";
import { Badge, Message } from "../../ui/marks";
import { NO_SELECTION, selectLine } from "./address";
import type { SelectedLine } from "./address";
import { CostCells, CostTitles } from "./CostCells";
import { Cpp } from "./Cpp";
import { LineDetail, otherEnds } from "./LineDetail";
import { lineName, WithEnds } from "./LineLinks";
import styles from "./Source.module.css";

interface Props {
  launch: number;
  source: Annotated;
  selected?: SelectedLine;
  showsCpp: boolean;
}

export function Source({ launch, source, selected, showsCpp }: Props): ReactNode {
  const { listings, verdict, notes } = source;
  const [hottest] = verdict?.lines ?? [];
  const ends = selected ? otherEnds(selected.row) : [];
  const lines = listings.flatMap((listing) => listing.rows.map((row) => ({ listing, row })));
  const enabled = lines.some(({ row }) => row.signposts.length > 0);
  const signposts = useApi("kernel/signposts", { launch }, { enabled }).data?.zones ?? [];
  const step = (by: 1 | -1) => () => {
    const order = by > 0 ? lines : lines.toReversed();
    const after = order.slice(order.findIndex(({ row }) => row === selected?.row) + 1);
    const next = after.find(({ listing, row }) => row.heat.length || !listing.riscs.length);
    if (next) selectLine(next.listing.kernel, next.row.number);
  };
  const [end] = ends;
  useKeys({
    j: step(1),
    k: step(-1),
    o: end && (() => selectLine(end.kernel, end.line, { push: true })),
  });
  const beside =
    selected?.listing ?? listings.find(({ kernel }) => kernel === hottest?.kernel) ?? listings[0];
  return (
    <div className={styles.panes}>
      <section aria-label="Source" className={styles.source} tabIndex={0}>
        {listings.map((listing, index) => (
          <Thread
            key={index}
            source={source}
            listing={listing}
            selected={selected?.listing === listing ? selected.row : undefined}
            ends={ends.filter(({ kernel }) => kernel === listing.kernel).map(({ line }) => line)}
            hottest={hottest?.kernel === listing.kernel ? hottest.line : null}
            opensAtHottest={!selected}
            signposts={signposts}
          />
        ))}
        <footer className={styles.notes}>
          {notes.map((note) => (
            <p key={note}>
              <Message text={note} />
            </p>
          ))}
        </footer>
      </section>
      {showsCpp && beside?.generated != null && (
        <Cpp
          key={beside.generated}
          launch={launch}
          thread={beside.generated}
          kernel={beside.kernel}
          line={selected?.row.number}
        />
      )}
    </div>
  );
}

interface ThreadProps {
  source: Annotated;
  listing: Listing;
  selected?: SourceRow;
  /** The lines that end the selected line's waits. */
  ends: number[];
  hottest: number | null;
  opensAtHottest: boolean;
  signposts: Signpost[];
}

function Thread(props: ThreadProps): ReactNode {
  const { source, listing, selected, ends, hottest, opensAtHottest, signposts } = props;
  const { kernel, file, riscs, rows } = listing;
  const code = useMemo(() => {
    const indents = rows.flatMap(({ text }) => (text ? [text.search(/\S/)] : []));
    const indent = indents.reduce((a, b) => Math.min(a, b), Infinity);
    const text = rows.map((row) => row.text?.slice(indent) ?? "").join("\n");
    return highlight(text, /\.(cpp|cc|hpp|h)$/.test(file ?? "") ? "cpp" : "python");
  }, [rows, file]);
  const section = useRef<HTMLElement>(null);
  const inView = selected?.number ?? (opensAtHottest ? hottest : null);
  useEffect(() => {
    const line = section.current?.querySelector(`[data-line="${inView}"]`);
    const pane = section.current?.parentElement;
    if (!line || !pane) return;
    // The pane gets its size only once all that stands above it has come.
    const observer = new ResizeObserver(() => line.scrollIntoView({ block: "nearest" }));
    observer.observe(pane);
    return () => observer.disconnect();
  }, [inView, selected, listing]);
  const [longest] = riscs.toSorted((a, b) => b.cycles - a.cycles);
  const most = (key: "own_cycles" | "stall_cycles") =>
    rows.reduce((most, { cost }) => Math.max(most, cost?.[key] ?? 0), 0);
  const digits = count(Math.max(most("own_cycles"), most("stall_cycles"))).length;
  return (
    <section
      ref={section}
      aria-label={`Thread ${kernel}`}
      style={{ "--figure": `${Math.max(10, digits + 1)}ch` } as CSSProperties}
    >
      <header className={classes(styles.row, styles.head)}>
        <span />
        <span className={styles.costs}>{longest && <CostTitles />}</span>
        <span className="clip">
          <b>{kernel}</b> <span title={file ?? ""}>{file && fileName(file)}</span>{" "}
          {riscs.some((split) => !split.complete) && <Badge tone="warn">lower bounds</Badge>}{" "}
          {longest &&
            `· ${riscs.length > 1 ? "TRISC" : longest.risc}, ${count(longest.cycles)} cycles`}
          {longest && longest.nodes > 1 && ` over ${plural(longest.nodes, "node")}`}
        </span>
      </header>
      {rows.map((row, at) => (
        <div
          key={row.number}
          data-line={row.number}
          aria-current={row === selected || undefined}
          data-other-end={ends.includes(row.number) || undefined}
          className={classes(
            styles.line,
            at > 0 &&
              rows[at - 1]?.number !== row.number - 1 &&
              row.text !== null &&
              styles.afterGap,
          )}
        >
          <Line
            source={source}
            listing={listing}
            row={row}
            code={code[at] ?? []}
            isSelected={row === selected}
            signposts={signposts}
          />
          {row === selected && <LineDetail source={source} listing={listing} row={row} />}
        </div>
      ))}
      {longest && riscs.length === 1 && (
        <div className={classes(styles.row, "quiet")}>
          <span />
          <span className={styles.costs}>
            <span />
            <span>{count(longest.other)}</span>
          </span>
          {longest.complete ? "loop control, set-up" : "other, and not recorded"}
        </div>
      )}
    </section>
  );
}

interface LineProps {
  source: Annotated;
  listing: Listing;
  row: SourceRow;
  code: CodeLine;
  isSelected: boolean;
  signposts: Signpost[];
}

function Line({ source, listing, row, code, isSelected, signposts }: LineProps): ReactNode {
  const toggle = () => {
    if (getSelection()?.isCollapsed === false) return;
    if (isSelected) setParams({ ...NO_SELECTION, view: "source" });
    else selectLine(listing.kernel, row.number);
  };
  const remarks = trafficRemarks(source, { kernel: listing.kernel, line: row.number });
  const complete = listing.riscs.every((split) => split.complete);
  // A wrapped line goes on below its own first word.
  const indent = `${Math.max(0, (code.map((token) => token.content).join("") + "x").search(/\S/)) + 2}ch`;
  return (
    <div className={styles.row} onClick={toggle}>
      <span className={styles.number}>{row.number}</span>
      <span className={styles.costs} data-testid="costs">
        {row.cost ? (
          <CostCells cost={row.cost} complete={complete} />
        ) : (
          listing.riscs.length > 0 && <span />
        )}
      </span>
      <code style={{ paddingLeft: indent, textIndent: `-${indent}` }}>
        {row.text === null ? <span className="quiet">no source text</span> : <Code line={code} />}
        {remarks.map((remark) => (
          <span key={remark} className={styles.flag}>
            <Badge tone={remark === "race" ? "bad" : "warn"}>{remark}</Badge>
          </span>
        ))}
        {row.cost?.stalls
          .filter(({ notable }) => notable && !isSelected)
          .map(({ cause, other_end }, at) => (
            <span key={at} className={styles.cause}>
              waits for <WithEnds text={cause} ends={other_end} />
            </span>
          ))}
        {row.silence && <span className={styles.remark}>{row.silence}</span>}
        {row.signposts.map((name) => (
          <span key={name} className={styles.remark}>
            {mostSpent(signposts, name)}
          </span>
        ))}
      </code>
    </div>
  );
}

/** Whether the line has a race, and the tensors that it copies more often than it must. */
function trafficRemarks({ races, tensors }: Annotated, own: OtherEnd): string[] {
  const isIn = (ends: OtherEnd[]) => ends.some((end) => lineName(end) === lineName(own));
  const repeated = tensors.flatMap(({ traffic, repeats: [reads, writes] }) => [
    reads !== null && isIn(traffic.read_by) && `${traffic.name} is read ${count(reads, 1)}×`,
    writes !== null &&
      isIn(traffic.written_by) &&
      `${traffic.name} is written ${count(writes, 1)}×`,
  ]);
  const hasRace = races.some(({ write, other }) => isIn([write, other]));
  return [hasRace && "race", ...repeated].filter((remark) => remark !== false);
}

/** A signpost's total on the RISC that spends most in it. */
function mostSpent(signposts: Signpost[], name: string): string {
  const [most] = signposts.filter((each) => each.name === name).sort((a, b) => b.net - a.net);
  return most ? `${name}: ${atLeast(count(most.net), most.complete)} cycles on ${most.thread}` : "";
}

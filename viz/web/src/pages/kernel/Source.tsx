/** Each thread's source with its heat, and the C++ of the selected thread beside it. */

import { useEffect, useMemo, useRef } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Annotated, Listing, Signpost, SourceRow } from "../../api/generated/kernel";
import { atLeast, classes, count, fileName, percent, plural } from "../../format";
import { setParams } from "../../state/address";
import { useKeys } from "../../state/keys";
import { Code, highlight } from "../../ui/code";
import type { CodeLine } from "../../ui/code";
import { Badge, Message } from "../../ui/marks";
import { NO_SELECTION, selectLine } from "./address";
import type { SelectedLine } from "./address";
import { Cpp } from "./Cpp";
import { HeatBar } from "./HeatBar";
import { LineDetail, otherEnds } from "./LineDetail";
import styles from "./Source.module.css";

interface Props {
  launch: number;
  source: Annotated;
  selected?: SelectedLine;
  showsCpp: boolean;
}

export function Source({ launch, source, selected, showsCpp }: Props): ReactNode {
  const { listings, verdict, notes } = source;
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
    selected?.listing ?? listings.find(({ kernel }) => kernel === verdict?.kernel) ?? listings[0];
  return (
    <div className={styles.panes}>
      <section aria-label="Source" className={styles.source} tabIndex={0}>
        {listings.map((listing, index) => (
          <Thread
            key={index}
            listing={listing}
            selected={selected?.listing === listing ? selected.row : undefined}
            ends={ends.filter(({ kernel }) => kernel === listing.kernel).map(({ line }) => line)}
            hottest={verdict?.lines[0]?.kernel === listing.kernel ? verdict.lines[0].line : null}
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
  listing: Listing;
  selected?: SourceRow;
  /** The lines that end the selected line's waits. */
  ends: number[];
  hottest: number | null;
  opensAtHottest: boolean;
  signposts: Signpost[];
}

function Thread(props: ThreadProps): ReactNode {
  const { listing, selected, ends, hottest, opensAtHottest, signposts } = props;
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
    section.current?.querySelector(`[data-line="${inView}"]`)?.scrollIntoView({ block: "nearest" });
  }, [inView]);
  const stalled = riscs.filter((split) => (split.inferred_percent ?? 0) >= 5);
  return (
    <section ref={section} aria-label={`Thread ${kernel}`}>
      <header className={classes(styles.row, styles.head)}>
        <span />
        <span className={styles.heats}>
          {riscs.map(({ risc, cycles, nodes }) => (
            <span
              key={risc}
              title={`${count(cycles)} cycles, summed over ${plural(nodes, "node")}`}
            >
              {risc}
            </span>
          ))}
        </span>
        <span className="clip">
          <b>{kernel}</b> <span title={file ?? ""}>{file && fileName(file)}</span>{" "}
          {riscs.some((split) => !split.complete) && <Badge tone="warn">lower bounds</Badge>}
          {stalled.length > 0 && (
            <Badge title="While one compute RISC waits for a buffer, the others stall in lines that look like work. That is not the lines' own cost.">
              stalls: {stalled.map((s) => `${s.risc} ~${count(s.inferred_percent)}%`).join(", ")}
            </Badge>
          )}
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
            listing={listing}
            row={row}
            code={code[at] ?? []}
            isSelected={row === selected}
            signposts={signposts}
          />
          {row === selected && <LineDetail listing={listing} row={row} />}
        </div>
      ))}
      {riscs.length > 0 && (
        <div className={classes(styles.row, "quiet")}>
          <span />
          <span className={styles.heats}>
            {riscs.map(({ risc, other_percent }) => (
              <span key={risc}>{percent(other_percent)}</span>
            ))}
          </span>
          {riscs.every((split) => split.complete)
            ? "loop control, set-up"
            : "other, and not recorded"}
        </div>
      )}
    </section>
  );
}

interface LineProps {
  listing: Listing;
  row: SourceRow;
  code: CodeLine;
  isSelected: boolean;
  signposts: Signpost[];
}

function Line({ listing, row, code, isSelected, signposts }: LineProps): ReactNode {
  const toggle = () => {
    if (getSelection()?.isCollapsed === false) return;
    if (isSelected) setParams({ ...NO_SELECTION, view: "source" });
    else selectLine(listing.kernel, row.number);
  };
  // A wrapped line goes on below its own first word.
  const indent = `${Math.max(0, (code.map((token) => token.content).join("") + "x").search(/\S/)) + 2}ch`;
  return (
    <div className={styles.row} onClick={toggle}>
      <span className={styles.number}>{row.number}</span>
      <span className={styles.heats} data-testid="heat">
        {listing.riscs.map((split, at) => (
          <HeatBar key={split.risc} heat={row.heat[at]} split={split} />
        ))}
      </span>
      <code style={{ paddingLeft: indent, textIndent: `-${indent}` }}>
        {row.text === null ? <span className="quiet">no source text</span> : <Code line={code} />}
        {row.silence && <span className={styles.remark}>{row.silence}</span>}
        {row.signposts.map((name) => (
          <span key={name} className={styles.remark}>
            {longest(signposts, name)}
          </span>
        ))}
      </code>
    </div>
  );
}

/** A signpost's total on the RISC that spends most in it. */
function longest(signposts: Signpost[], name: string): string {
  const [most] = signposts.filter((each) => each.name === name).sort((a, b) => b.net - a.net);
  return most ? `${name}: ${atLeast(count(most.net), most.complete)} cycles on ${most.thread}` : "";
}

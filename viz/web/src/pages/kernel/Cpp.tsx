/** A thread's generated C++. Each line knows the source line that it came from. */

import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useMemo, useRef } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import { classes, plural } from "../../format";
import { Code, highlight } from "../../ui/code";
import { Loading, Problem } from "../../ui/states";
import { selectLine } from "./address";
import styles from "./Source.module.css";

const LINE_HEIGHT = 18;

interface Props {
  launch: number;
  thread: number;
  kernel: string;
  /** The selected source line. */
  line?: number;
}

export function Cpp({ launch, thread, kernel, line }: Props): ReactNode {
  const { data: cpp, error } = useApi("kernel/cpp", { launch, thread }, { keepPrevious: true });
  const code = useMemo(() => highlight(cpp?.text ?? "", "cpp"), [cpp]);
  const scroller = useRef<HTMLDivElement>(null);
  const clicked = useRef<number | null>(null);
  const list = useVirtualizer({
    count: cpp?.source_lines.length ?? 0,
    getScrollElement: () => scroller.current,
    estimateSize: () => LINE_HEIGHT,
    overscan: 20,
  });
  useEffect(() => {
    const wasClicked = clicked.current === line;
    clicked.current = null;
    if (!cpp || wasClicked) return;
    const first = cpp.source_lines.findIndex((from) => (line ? from === line : from > 0));
    if (first >= 0) scroller.current?.scrollTo({ top: (first - 3) * LINE_HEIGHT });
  }, [cpp, line]);

  const origins = cpp?.source_lines ?? [];
  const starts = origins.flatMap((from, at) =>
    from === line && origins[at - 1] !== line ? [at] : [],
  );
  const showNext = () => {
    const top = (scroller.current?.scrollTop ?? 0) / LINE_HEIGHT + 3.5;
    const { scrollTop = 0, clientHeight = 0, scrollHeight = 0 } = scroller.current ?? {};
    const isAtEnd = scrollTop + clientHeight >= scrollHeight - 1;
    const next = (isAtEnd ? undefined : starts.find((start) => start > top)) ?? starts[0] ?? 0;
    scroller.current?.scrollTo({ top: (next - 3) * LINE_HEIGHT });
  };
  return (
    <section aria-label="Generated C++" className={styles.cpp}>
      <header className={styles.head}>
        <b className="clip">{cpp?.file ?? "C++"}</b>
        {cpp && (
          <span className="clip">
            {!cpp.complete && "only its start; "}
            {!line
              ? "select a line on either side"
              : starts.length
                ? `line ${line} is in ${plural(starts.length, "place")}`
                : `line ${line} has no C++ of its own`}
          </span>
        )}
        {starts.length > 1 && (
          <button className={`plain ${styles.otherEnd}`} onClick={showNext}>
            Next place
          </button>
        )}
      </header>
      {error ? <Problem error={error} /> : !cpp && <Loading what="the C++" />}
      <div ref={scroller} className={styles.scroller} tabIndex={0}>
        <div style={{ height: list.getTotalSize(), paddingTop: list.getVirtualItems()[0]?.start }}>
          {list.getVirtualItems().map(({ index }) => {
            const from = origins[index];
            return (
              <div
                key={index}
                data-cpp-line={index + 1}
                aria-current={from === line || undefined}
                className={classes(styles.cppLine, !!from && styles.mapped)}
                title={from ? `From line ${from}` : undefined}
                onClick={() => {
                  if (!from || from === line || getSelection()?.isCollapsed === false) return;
                  clicked.current = from;
                  selectLine(kernel, from);
                }}
              >
                <span className={styles.number}>{index + 1}</span>
                <code>
                  <Code line={code[index] ?? []} />
                </code>
              </div>
            );
          })}
        </div>
      </div>
    </section>
  );
}

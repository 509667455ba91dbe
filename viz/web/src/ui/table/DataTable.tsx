/** A table of any length, which draws only the rows in view. */

import { useVirtualizer } from "@tanstack/react-virtual";
import { useEffect, useRef, useState } from "react";
import type { KeyboardEvent, ReactNode } from "react";

import { classes } from "../../format";
import { useKeys } from "../../state/keys";
import { Empty, Loading, Problem } from "../states";
import styles from "./DataTable.module.css";
import { usePlace } from "./place";
import type { Rows, Sort } from "./rows";

const ROW_HEIGHT = 26;

export interface Column<T, K extends string = string> {
  title: string;
  /** What the figure means, shown on hovering over the title. */
  help?: string;
  /** It counts pixels, and is the least for a column that grows. */
  width: number;
  grow?: number;
  /** Aligned right, and sorted largest first. */
  numeric?: boolean;
  sort?: K;
  cell: (row: T) => ReactNode;
}

interface Props<T, K extends string> {
  label: string;
  columns: readonly Column<T, K>[];
  rows: Rows<T>;
  sort?: Sort<K>;
  onSort?: (sort: Sort<K>) => void;
  /** A click or Enter calls it. */
  onOpen?: (row: T) => void;
  /** With the row under the pointer, or with nothing once the pointer has left. */
  onHover?: (row: T | undefined) => void;
  mark?: (row: T) => "selected" | "followed" | "failed" | "quiet" | false | undefined;
  /** Why there may be no rows. */
  empty: ReactNode;
}

export function DataTable<T, K extends string>(props: Props<T, K>): ReactNode {
  const { label, columns, rows, sort, onSort, onOpen, mark, empty } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const [cursor, setCursor] = useState<number | null>(null);
  const total = rows.data?.matching ?? 0;
  const list = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
    paddingStart: ROW_HEIGHT,
    scrollPaddingStart: ROW_HEIGHT,
  });
  const items = list.getVirtualItems();
  const [top, bottom] = [items[0]?.index ?? 0, items.at(-1)?.index ?? 0];
  const { onVisible, identity } = rows;
  const found = rows.data?.found ?? null;
  const isLoaded = rows.data !== undefined && !rows.isOutdated;
  const { onScroll, isRestored } = usePlace(scroller, label + identity, isLoaded);

  useEffect(() => onVisible?.(top, bottom), [onVisible, top, bottom]);
  useEffect(() => setCursor(null), [identity]);
  useEffect(() => {
    if (!isLoaded) return;
    const stays = isRestored.current;
    isRestored.current = false;
    if (found === null) return;
    setCursor(found);
    if (stays) return;
    const { startIndex = 0, endIndex = 0 } = list.range ?? {};
    if (found < startIndex || found > endIndex) list.scrollToIndex(found, { align: "center" });
  }, [found, identity, list, isLoaded, isRestored]);

  const move = (by: number) => {
    const next = Math.max(
      0,
      Math.min(total - 1, (cursor ?? (list.range?.startIndex ?? 0) - 1) + by),
    );
    setCursor(next);
    list.scrollToIndex(next);
    scroller.current?.focus();
  };
  useKeys({ j: () => move(1), k: () => move(-1) });
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget) return;
    const page = Math.floor(event.currentTarget.clientHeight / ROW_HEIGHT) - 1;
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: total,
      Home: -total,
    };
    const step = steps[event.key as keyof typeof steps];
    const row = cursor === null ? undefined : rows.at(cursor);
    if (step) move(step);
    else if (event.key === "Enter" && row !== undefined) onOpen?.(row);
    else return;
    event.preventDefault();
  };

  const gridTemplateColumns = columns
    .map(({ width, grow }) => (grow ? `minmax(${width}px, ${grow}fr)` : `${width}px`))
    .join(" ");
  const minWidth = columns.reduce((sum, column) => sum + column.width, 0);
  return (
    <div
      ref={scroller}
      role="grid"
      aria-label={label}
      aria-rowcount={total}
      tabIndex={0}
      className={styles.table}
      onKeyDown={onKeyDown}
      onScroll={onScroll}
      onPointerLeave={() => props.onHover?.(undefined)}
    >
      <div className={styles.sheet} style={{ minWidth, height: list.getTotalSize() }}>
        <div role="row" className={styles.head} style={{ gridTemplateColumns }}>
          {columns.map((column) => (
            <Title key={column.title} column={column} sort={sort} onSort={onSort} />
          ))}
        </div>
        {items.map(({ index, start }) => {
          const row = rows.at(index);
          return (
            <div
              key={index}
              role="row"
              aria-rowindex={index + 1}
              data-mark={(row !== undefined && mark?.(row)) || undefined}
              className={classes(
                styles.row,
                onOpen && styles.opens,
                index === cursor && styles.cursor,
              )}
              style={{ gridTemplateColumns, top: start }}
              onPointerEnter={() => props.onHover?.(row)}
              onClick={({ target }) => {
                if (row === undefined || (target as Element).closest("a, button, input")) return;
                setCursor(index);
                onOpen?.(row);
              }}
            >
              {row !== undefined &&
                columns.map(({ title, numeric, cell }) => (
                  <div key={title} role="gridcell" className={classes("clip", numeric && "number")}>
                    {cell(row)}
                  </div>
                ))}
            </div>
          );
        })}
      </div>
      {rows.error ? (
        <div className={styles.failure}>
          <Problem error={rows.error} />
        </div>
      ) : rows.data ? (
        total === 0 && <Empty>{empty}</Empty>
      ) : (
        <Loading what={label.toLowerCase()} />
      )}
    </div>
  );
}

type TitleProps<T, K extends string> = Pick<Props<T, K>, "sort" | "onSort"> & {
  column: Column<T, K>;
};

function Title<T, K extends string>({ column, sort, onSort }: TitleProps<T, K>): ReactNode {
  const { title, help, numeric = false, sort: key } = column;
  const order = sort?.descending ? "descending" : "ascending";
  const isSorted = key !== undefined && key === sort?.sort;
  const descending = isSorted ? !sort.descending : numeric;
  return (
    <div
      role="columnheader"
      aria-sort={isSorted ? order : undefined}
      title={help}
      className={classes("clip", numeric && "number")}
    >
      {key && onSort ? (
        <button className="plain" onClick={() => onSort({ sort: key, descending })}>
          {title}
        </button>
      ) : (
        title
      )}
    </div>
  );
}

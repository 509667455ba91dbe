/** Windows on a recorded table, whose orders and filters the server has worked out. */

import type { OpRow, Subtotal } from "../api/generated/performance";
import { filtered } from "../ui/words";

/** `Table` in the server's `page_file`. The lists hold positions in `rows`. */
export interface Table {
  rows: Partial<OpRow>[];
  rest: object;
  texts: string[];
  found_by: Record<string, number>;
  lists: Record<string, number[]>;
}

/** A row must be in each of these. */
function filtersOf({ lists, found_by }: Table, query: URLSearchParams): Set<number>[] {
  const terms = query.getAll("only");
  const facets = new Set(terms.map((term) => term.replace(/:.*/s, ":")));
  const filters = [...facets].map((facet) =>
    terms.filter((term) => term.startsWith(facet)).flatMap((term) => lists[term] ?? []),
  );
  const like = query.get("like");
  if (like !== null) {
    const isItsSet = ([name, rows]: [string, number[]]) =>
      name.startsWith("like:") && rows.includes(found_by[like] ?? -1);
    filters.push(Object.entries(lists).find(isItsSet)?.[1] ?? []);
  }
  return filters.map((rows) => new Set(rows));
}

function matching(table: Table, query: URLSearchParams): number[] {
  const order = (query.has("descending") ? "-" : "") + query.get("sort");
  const [filters, least, most] = [
    filtersOf(table, query),
    query.get("min_us"),
    query.get("max_us"),
  ];
  const passes = (row: number) => {
    const time = table.rows[row]?.device_time_us ?? NaN;
    const isInTime = (least === null || time >= +least) && (most === null || time < +most);
    return isInTime && filters.every((rows) => rows.has(row));
  };
  const rows = (table.lists[order] ?? [...table.rows.keys()]).filter(passes);
  const search = query.get("search");
  return search ? filtered(rows, search, (row) => [table.texts[row]]) : rows;
}

export function windowOf(table: Table, query: URLSearchParams): object {
  const rows = matching(table, query);
  const [offset, limit] = [Number(query.get("offset")), Number(query.get("limit"))];
  const found = rows.indexOf(table.found_by[query.get("row") ?? query.get("find") ?? ""] ?? -1);
  return {
    ...table.rest,
    matching: rows.length,
    offset,
    rows: rows.slice(offset, offset + limit).map((row) => table.rows[row]),
    found: found < 0 ? null : found,
  };
}

export function subtotalOf(table: Table, query: URLSearchParams): Subtotal {
  const rows = matching(table, query).flatMap((row) => table.rows[row] ?? []);
  const ops = rows.filter(({ kind }) => kind !== "signpost");
  const sum = (figure: "device_time_us" | "kernel_percent") => {
    const known = ops.flatMap((op) => op[figure] ?? []);
    return known.length ? known.reduce((a, b) => a + b) : null;
  };
  return {
    ops: ops.length,
    device_time_us: sum("device_time_us"),
    complete: ops.every((op) => op.time_fault === null),
    percent: sum("kernel_percent"),
  };
}

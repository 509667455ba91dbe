/** Where a table's rows come from, and how they are sorted. */

import { useQueries } from "@tanstack/react-query";
import { useState } from "react";

import { queryOptions, useApi, useSelectionParams } from "../../api/client";
import type { Answer, Query, Route } from "../../api/client";
import { setParams, useFlag, useText } from "../../state/address";
import type { Params } from "../../state/address";

export interface Rows<T> {
  /** Undefined until the first answer. */
  data: { matching: number; found: number | null } | undefined;
  error: Error | null;
  /** Changes when the rows are other rows, and the table should go back to its top. */
  identity: string;
  /** Whether these are still the rows of the query before. */
  isOutdated?: boolean;
  at: (index: number) => T | undefined;
  onVisible?: (first: number, last: number) => void;
}

export function localRows<T>(rows: readonly T[], found?: (row: T) => boolean): Rows<T> {
  const position = found ? rows.findIndex(found) : -1;
  return {
    data: { matching: rows.length, found: position < 0 ? null : position },
    error: null,
    identity: "",
    at: (index) => rows[index],
  };
}

const WINDOW = 200;

interface Window<T> {
  matching: number;
  found: number | null;
  rows: T[];
}

type WindowRoute = { [R in Route]: Answer<R> extends Window<unknown> ? R : never }[Route];
export type RowOf<R extends Route> = Answer<R> extends Window<infer T> ? T : never;

/**
 * The rows of a route that takes `offset` and `limit`, fetched as they come into view.
 * `find` holds the parameters that ask for one row's position, and change no row.
 */
export function useServerRows<R extends WindowRoute>(
  route: R,
  query: Query<R>,
  find: Query<R> = {},
): Rows<RowOf<R>> & { first: Answer<R> | undefined } {
  const [[from, to], setVisible] = useState([0, 0]);
  const selection = useSelectionParams();
  const top = useApi(route, { ...query, ...find, limit: WINDOW }, { keepPrevious: true });
  const first = top.data as Window<RowOf<R>> | undefined;
  const numbers = [...new Set([from, to])].filter((number) => number > 0);
  const others = useQueries({
    queries: numbers.map((number) => {
      const window = { offset: number * WINDOW, limit: WINDOW };
      return queryOptions(route, { ...selection, ...(query as Params), ...window });
    }),
  });
  return {
    first: top.data,
    data: first && { matching: first.matching, found: top.isPlaceholderData ? null : first.found },
    error: top.error ?? others.find((other) => other.error)?.error ?? null,
    identity: JSON.stringify(query),
    isOutdated: top.isPlaceholderData,
    at: (index) => {
      const number = Math.floor(index / WINDOW);
      const window = number === 0 ? first : others[numbers.indexOf(number)]?.data;
      return (window as Window<RowOf<R>> | undefined)?.rows[index % WINDOW];
    },
    onVisible: (...indices) => {
      const [newFrom = 0, newTo = 0] = indices.map((index) => Math.floor(index / WINDOW));
      if (newFrom !== from || newTo !== to) setVisible([newFrom, newTo]);
    },
  };
}

export interface Sort<K extends string> {
  sort: K;
  descending: boolean;
}

/** The order in the address, or else `usual`. Spread it into a query. */
export function useSort<K extends string>(usual: Sort<K>): [Sort<K>, (sort: Sort<K>) => void] {
  const [[sort], [descending]] = [useText("sort"), useFlag("down")];
  return [
    sort ? { sort: sort as K, descending } : usual,
    (next) => setParams({ sort: next.sort, down: next.descending && 1 }),
  ];
}

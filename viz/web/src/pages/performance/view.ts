/** The page's part of the address, and the queries that it makes. */

import type { Query } from "../../api/client";
import type { Product, Stack } from "../../api/generated/performance";
import { holds } from "../../file/answers";
import { setParams, toSearch, useParams } from "../../state/address";
import type { Params } from "../../state/address";
import { IS_FILE } from "../../state/root";
import { useRange } from "../../state/shared";

export type OpsQuery = Query<"performance/rows">;

type View = "table" | "stacked" | "charts" | "advice" | "compare";

export const VIEWS: [View, ...View[]] = ["table", "stacked", "charts", "advice"];
if (!IS_FILE) VIEWS.push("compare");

/** A file has the other views only of all its ops. */
export function takesFilters(view: View): boolean {
  return !IS_FILE || view === "table";
}

/** Each view sorts by columns of its own. */
export function showView(view: View, params: Params = {}): void {
  const filters = takesFilters(view) ? {} : NO_FILTERS;
  const shown = { view: view !== "table" && view, sort: null, down: null };
  setParams({ ...shown, ...filters, ...params }, { push: true });
}

export const CARDS: [Product, string][] = [
  ["wormhole", "Wormhole"],
  ["n150", "Wormhole n150"],
  ["n300", "Wormhole n300"],
  ["galaxy", "Wormhole Galaxy"],
  ["blackhole", "Blackhole"],
  ["p100", "Blackhole P100"],
  ["p150", "Blackhole P150"],
  ["p150-140", "Blackhole P150, 140 cores"],
  ["blackhole-galaxy", "Blackhole Galaxy"],
  ["bh20", "Blackhole, 20 cores"],
  ["n1", "N1"],
  ["grayskull", "Grayskull"],
];

function numberIn(params: URLSearchParams, name: string): number | null {
  const text = params.get(name);
  return text && Number.isFinite(Number(text)) ? Number(text) : null;
}

/** What the report covers and assumes. Totals and shares are of this. */
export function useScope(): OpsQuery {
  const params = useParams();
  return {
    ...useRange(),
    start_signpost: params.get("start"),
    end_signpost: params.get("end"),
    ignore_signposts: params.has("whole"),
    pass: params.get("pass"),
    region: params.get("region"),
    first_row: numberIn(params, "first_row"),
    last_row: numberIn(params, "last_row"),
    arch: CARDS.find(([card]) => card === params.get("arch"))?.[0],
    active_experts: numberIn(params, "experts"),
    tracing_mode: params.has("tracing"),
    no_merge_devices: params.has("chips_apart"),
    no_host_ops: params.has("no_host"),
  };
}

/** The rows that the command reports without flags. */
export const USUAL_ROWS = {
  whole: null,
  pass: null,
  region: null,
  start: null,
  end: null,
  first_row: null,
  last_row: null,
  first: null,
  last: null,
};

export const WHOLE_FILE = { ...USUAL_ROWS, whole: 1, no_host: null };

/** Chooses a pass or a region. A file that lacks the one within the other shows it alone. */
export function chooseRows(params: Params): void {
  const wanted = new URLSearchParams(toSearch(params, new URLSearchParams(location.search)));
  const [pass, region] = [wanted.get("pass"), wanted.get("region")];
  const search = toSearch({ pass, region, ignore_signposts: wanted.has("whole") });
  const others = IS_FILE && !holds("performance/summary", search) ? USUAL_ROWS : {};
  setParams({ ...others, ...params, ...(IS_FILE && { row: null }) }, { push: true });
}

export interface Filters {
  search: string | null;
  only: string[];
  min_us: number | null;
  max_us: number | null;
  like: number | null;
}

export function useFilters(): Filters {
  const params = useParams();
  return {
    search: params.get("search"),
    only: params.getAll("only"),
    min_us: numberIn(params, "min_us"),
    max_us: numberIn(params, "max_us"),
    like: numberIn(params, "like"),
  };
}

export function isFiltered({ search, only, min_us, max_us, like }: Filters): boolean {
  return only.length > 0 || (search || null) !== null || (min_us ?? max_us ?? like) !== null;
}

const NO_FILTERS = { search: null, only: null, min_us: null, max_us: null, like: null };

export function clearFilters(): void {
  setParams(NO_FILTERS, { push: true });
}

/** Lists all the ops that are alike this one. */
export function showAlike(id: number): void {
  showView("table", { ...NO_FILTERS, like: id });
}

/** Lists the ops whose time the answer gives to this cause. */
export function showCause(word: string): void {
  showView("table", { ...NO_FILTERS, only: `cause:${word}` });
}

export function useOpsQuery(): OpsQuery {
  return { ...useScope(), ...useFilters() };
}

export function openRow(id: number | null): void {
  setParams({ row: id }, { push: true });
}

/** Lists the ops that pass `terms`, the slowest first. Filters on other facets stay. */
export function showOps(terms: string[], params: Params = {}): void {
  const facet = (term: string) => term.split(":")[0];
  const current = new URLSearchParams(location.search).getAll("only");
  const kept = current.filter((term) => !terms.map(facet).includes(facet(term)));
  showView("table", { only: [...kept, ...terms], ...params });
}

export function showStack({ only, like, slowest }: Stack): void {
  showOps(only, like === null ? {} : { like, row: slowest });
}

/** What the address says about the graph. */

import type { Query } from "../../api/client";
import type { Fold, GraphOutline } from "../../api/generated/graph";
import { setParams, useNumber, useParams } from "../../state/address";
import { useFollowing, useRange } from "../../state/shared";

export type GraphQuery = Query<"graph/outline">;

/** Each is off unless the address sets it to 1. */
export type Switch =
  "deallocations" | "loads" | "unfolded" | "plain" | "critical" | "dim" | "regex";

export function useSwitches(): (name: Switch) => boolean {
  const params = useParams();
  return (name) => params.get(name) === "1";
}

/** All that the picture depends on, which leaves out the search. */
export function useGraphQuery(): GraphQuery {
  const [params, isOn, [op]] = [useParams(), useSwitches(), useNumber("op")];
  const { tensor, details } = useFollowing();
  const named = tensor === null ? [] : [tensor];
  const followed = details ? [...details.tensors, ...details.views] : named;
  return {
    ...useRange(),
    clock: params.get("clock") === "host" ? "host" : null,
    hide_deallocations: !isOn("deallocations"),
    collapse_loads: !isOn("loads"),
    fold_repeats: !isOn("unfolded"),
    open: params.getAll("open"),
    shut: params.getAll("shut"),
    op: op !== null && Number.isSafeInteger(op) && op >= 0 ? op : null,
    tensors: followed.slice(0, 100),
  };
}

function keys(name: "open" | "shut", but?: string): string[] {
  return new URLSearchParams(location.search).getAll(name).filter((key) => key !== but);
}

/** A copy that the last selection opened stays open, so that a click moves nothing. */
export function selectHere(op: number | null, outline: GraphOutline, push = true): void {
  setParams({ op, open: [...new Set([...keys("open"), ...outline.opened])] }, { push });
}

export function openFold({ key }: Fold): void {
  setParams({ open: [...keys("open", key), key], shut: keys("shut", key) }, { push: true });
}

export function shutFold({ key, first, last }: Fold, selected: number | null | undefined): void {
  const isInside = selected != null && selected >= first && selected <= last;
  const lists = { open: keys("open", key), shut: [...keys("shut", key), key] };
  setParams({ ...lists, ...(isInside && { op: null }) }, { push: true });
}

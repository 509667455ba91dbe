/** What this tab's run is compared with. The server knows which run is before, and which is usual. */

import { useQuery } from "@tanstack/react-query";
import type { UseQueryResult } from "@tanstack/react-query";

import { queryOptions } from "../api/client";
import type { Partner, Partners, PartKind } from "../api/generated/compare";
import { setParams, useFlag, useNumber, useParams } from "./address";
import type { Params } from "./address";
import { useCatalog } from "./shared";

/** The address has this for the choice of no other report. */
const NONE = "none";

export function usePartners(report: string | null, part: PartKind): UseQueryResult<Partners> {
  const all = useCatalog().data?.reports ?? [];
  const linked = all.flatMap(({ id, is_shared }) => (is_shared ? id : []));
  const options = queryOptions("compare/partners", { report, part, linked });
  // The answer follows each report that comes, goes, changes or is renamed.
  const listed = all.map(({ id, name, revision }) => [id, name, revision]).join();
  return useQuery({ ...options, queryKey: [...options.queryKey, listed], enabled: !!report });
}

export interface Choice {
  query: UseQueryResult<Partners>;
  chosen: Partner[];
  /** The one launch of the partner to compare with. */
  base: number | null;
  swap: boolean;
}

/** The partners that the address names, as far as they are still there, and else the usual one. */
export function useChosenPartners(part: PartKind): Choice {
  const [params, [swap], [base]] = [useParams(), useFlag("swap"), useNumber("base")];
  const query = usePartners(params.get("report"), part);
  const { choices = [], usual } = query.data ?? {};
  const named = params.getAll("against");
  const found = choices.filter(({ id }) => named.includes(id));
  const decides = found.length > 0 || named.includes(NONE);
  // What the address says about a report that is gone does not hold for another.
  const holds = decides || named.length === 0;
  const chosen = decides ? found : choices.filter(({ id }) => id === usual);
  return { query, chosen, base: holds ? base : null, swap: holds && swap };
}

export function choosePartners(ids: string[]): void {
  setParams({ against: ids.length > 0 ? ids : NONE, swap: null, base: null }, { push: true });
}

/** It names the partners too, since the change is about these and not whichever is usual later. */
export function amendChoice({ chosen, swap, base }: Choice, change: Params): void {
  const against = chosen.length > 0 ? chosen.map(({ id }) => id) : NONE;
  setParams({ against, swap: swap && 1, base, ...change }, { push: true });
}

export function swapSides(choice: Choice): void {
  amendChoice(choice, { swap: !choice.swap && 1 });
}

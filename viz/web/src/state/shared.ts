/** What all pages share: the reports, the range of operations, and what is being followed. */

import { useQuery } from "@tanstack/react-query";
import type { UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";

import { CATALOG, queryClient, useApi } from "../api/client";
import type { ListedReport, Listing, PartKind } from "../api/generated/catalog";
import type { Followed } from "../api/generated/context";
import { setParams, useNumber, useText } from "./address";

/** This stands between the ids of reports that are viewed as one. */
export const JOINER = "~";

/** This stands between the id of a tuner's result and the number of one of its candidates. */
const WITHIN = ".";

/** These are as last listed. A report may be gone for a while, as between two runs. */
const versions = new Map<string, string>();

/** Drops the answers about each report that was refreshed, synced or renamed, here or elsewhere. */
async function fetchCatalog(context: { signal: AbortSignal }): Promise<Listing> {
  const listing = await CATALOG.queryFn(context);
  const changed = listing.reports.filter(({ id, revision, name }) => {
    const [then, now] = [versions.get(id), `${revision} ${name}`];
    versions.set(id, now);
    return (then ?? now) !== now;
  });
  queryClient.resetQueries({
    predicate: ({ queryHash }) => changed.some(({ id }) => queryHash.includes(id)),
  });
  return listing;
}

export function useCatalog(): UseQueryResult<Listing> {
  return useQuery({ ...CATALOG, queryFn: fetchCatalog, refetchOnWindowFocus: "always" });
}

export function candidateId(tuning: string, candidate: number): string {
  return `${tuning.split(WITHIN)[0]}${WITHIN}${candidate}`;
}

/** A tuner's candidate is not listed, but is its result with logs added. */
function findReport(reports: ListedReport[], id: string): ListedReport | undefined {
  const [whole, candidate] = id.split(WITHIN);
  const report = reports.find((report) => report.id === whole);
  if (candidate === undefined) return report;
  if (!report?.parts.includes("tuning")) return undefined;
  return { ...report, name: `${report.name} #${candidate}`, parts: ["logs", "tuning"] };
}

/** The ids as they will last. That of a logs folder leads to whichever run holds it now. */
export function ownIds(reports: ListedReport[], ids: string): string {
  const own = (id: string) =>
    findReport(reports, id) ? id : (reports.find((it) => it.other_ids.includes(id))?.id ?? id);
  return [...new Set(ids.split(JOINER).map(own))].join(JOINER);
}

export function useSelectedReports(): ListedReport[] {
  const reports = useCatalog().data?.reports;
  const [ids] = useText("report");
  return useMemo(
    () => ids.split(JOINER).flatMap((id) => findReport(reports ?? [], id) ?? []),
    [ids, reports],
  );
}

export function useHas(kind: PartKind): boolean {
  return useSelectedReports().some((report) => report.parts.includes(kind));
}

export interface OperationRange {
  first: number | null;
  last: number | null;
}

/** Ids of the memory report's operations, both included. Spread it into a query. */
export function useRange(): OperationRange {
  const [[first], [last]] = [useNumber("first"), useNumber("last")];
  return useMemo(() => ({ first, last }), [first, last]);
}

export function isInRange({ first, last }: OperationRange, id: number): boolean {
  return id >= (first ?? 0) && id <= (last ?? Infinity);
}

export function follow(what: { tensor?: number; buffer?: number } | null): void {
  setParams({ tensor: what?.tensor, buffer: what?.buffer }, { push: true });
}

export interface Following {
  /** They are as the address names them; at most one is set. */
  tensor: number | null;
  buffer: number | null;
  details: Followed | undefined;
  hasTensor: (id: number) => boolean;
  hasBuffer: (id: number) => boolean;
  /** Whether the operation makes or takes what is followed. */
  isTouchedBy: (operation: number) => boolean;
}

export function useFollowing(): Following {
  const [[tensor], [buffer]] = [useNumber("tensor"), useNumber("buffer")];
  const enabled = useHas("memory") && (tensor !== null || buffer !== null);
  const details = useApi("context/followed", { tensor, buffer }, { enabled }).data;
  return useMemo(() => {
    const touching = new Set(details && [...details.producers, ...details.consumers]);
    return {
      tensor,
      buffer,
      details,
      hasTensor: (id) => id === tensor || !!details?.tensors.includes(id),
      hasBuffer: (id) => id === buffer || !!details?.buffers.some((held) => held.id === id),
      isTouchedBy: (operation) => touching.has(operation),
    };
  }, [tensor, buffer, details]);
}

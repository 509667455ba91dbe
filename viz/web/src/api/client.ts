/** Asks the server. Every route's query and answer are typed from the Rust side. */

import { keepPreviousData, QueryClient, useQuery } from "@tanstack/react-query";
import type { UseQueryResult } from "@tanstack/react-query";

import { toSearch, useParams } from "../state/address";
import type { Params } from "../state/address";
import { ROOT } from "../state/root";
import type { Routes } from "./generated/routes";
import { token } from "./token";

export type Route = keyof Routes;
export type Query<R extends Route> = Partial<Routes[R]["query"]>;
export type Answer<R extends Route> = Routes[R]["answer"];

// A report does not change until it is refreshed, and a failure would only be repeated.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { staleTime: Infinity, gcTime: 60_000, retry: false, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export class Forbidden extends Error {}

export const CATALOG = queryOptions("catalog/list", {});

/** An answer about a newer run than the page shows must wait until the older ones are dropped. */
async function followRevisions(revisions: string | null): Promise<void> {
  const known = queryClient.getQueryData<Answer<"catalog/list">>(CATALOG.queryKey)?.reports;
  const isKnown = (pair: string) => known?.some(({ id, revision }) => pair === `${id}:${revision}`);
  if (known && revisions && !revisions.split(",").every(isKnown)) {
    await queryClient.invalidateQueries({ queryKey: CATALOG.queryKey }, { cancelRefetch: false });
  }
}

export async function request(address: string, init: RequestInit = {}): Promise<Response> {
  const headers = { Authorization: `Bearer ${token()}`, ...init.headers };
  const response = await fetch(ROOT + address, { ...init, headers }).catch((cause: unknown) => {
    if (init.signal?.aborted) throw cause;
    throw new Error("The server does not answer. Is `ttl-trace serve` still running?");
  });
  await followRevisions(response.headers.get("ttl-revisions"));
  if (response.ok) return response;
  if (response.status === 403) throw new Forbidden(await response.text());
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Error(isJson ? (await response.json()).error : await response.text());
}

/** The parameters that say which reports this tab shows. */
export function useSelectionParams(): Params {
  const params = useParams();
  return { report: params.get("report"), rank: params.get("rank") };
}

export function queryOptions<R extends Route>(route: R, params: Params) {
  const address = `/api/${route}${toSearch(params)}`;
  return {
    queryKey: [route, address, params.report, params.rank],
    queryFn: async ({ signal }: { signal: AbortSignal }): Promise<Answer<R>> =>
      (await request(address, { signal })).json(),
  };
}

interface Options {
  enabled?: boolean;
  /** Shows the last answer until the next has come, as while zooming or typing. */
  keepPrevious?: boolean;
}

/** A route's answer for this tab's reports. */
export function useApi<R extends Route>(
  route: R,
  query: Query<R> = {},
  { enabled = true, keepPrevious = false }: Options = {},
): UseQueryResult<Answer<R>> {
  return useQuery({
    ...queryOptions(route, { ...useSelectionParams(), ...(query as Params) }),
    enabled,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

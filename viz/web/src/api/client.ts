/** Asks the server. Every route's query and answer are typed from the Rust side. */

import { keepPreviousData, QueryClient, useQuery } from "@tanstack/react-query";
import type { UseQueryResult } from "@tanstack/react-query";

import { answerAt } from "../file/answers";
import { toSearch, useParams } from "../state/address";
import type { Params } from "../state/address";
import { IS_FILE, IS_HOSTED, ROOT } from "../state/root";
import type { Routes } from "./generated/routes";
import { linkedReports } from "./linked";
import { token } from "./token";

export type Route = keyof Routes;
export type Query<R extends Route> = Partial<Routes[R]["query"]>;
export type Answer<R extends Route> = Routes[R]["answer"];

const RETRY_MS = 2000;

export class Forbidden extends Error {}

class Unreachable extends Error {
  constructor() {
    const who = IS_HOSTED ? "" : " Is `ttl-trace serve` still running?";
    super(`The server does not answer.${who} This page goes on when it is back.`);
  }
}

// A report does not change until it is refreshed, and most failures would only be repeated.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: Infinity,
      gcTime: 60_000,
      retry: false,
      networkMode: "always",
      refetchInterval: ({ state }) => state.error instanceof Unreachable && RETRY_MS,
    },
    mutations: { networkMode: "always" },
  },
});

export const CATALOG = {
  ...queryOptions("catalog/list", {}),
  queryFn: (context: { signal: AbortSignal }) =>
    queryOptions("catalog/list", { report: linkedReports() }).queryFn(context),
};

/** An answer about a newer run than the page shows must wait until the older ones are dropped. */
async function followRevisions(revisions: string | null): Promise<void> {
  const known = queryClient.getQueryData<Answer<"catalog/list">>(CATALOG.queryKey)?.reports;
  const isKnown = (pair: string) => known?.some(({ id, revision }) => pair === `${id}:${revision}`);
  if (known && revisions && !revisions.split(",").every(isKnown)) {
    await queryClient.invalidateQueries({ queryKey: CATALOG.queryKey }, { cancelRefetch: false });
  }
}

/** The first shows the server that its own app asks. A proxy's login may need `Authorization`. */
export function ownHeaders(): Record<string, string> {
  return { "ttl-app": "1", ...(!IS_HOSTED && { Authorization: `Bearer ${token()}` }) };
}

/** The error for an answer that is no success, be it the server's or a proxy's. */
export function refusal(status: number, contentType: string | null, text: string): Error {
  if (contentType === "application/json") return new Error(JSON.parse(text).error);
  if (status === 502 || status === 503) return new Unreachable();
  if (contentType?.startsWith("text/html")) {
    const why = status === 413 ? "as too large" : `with status ${status}`;
    return new Error(`A proxy before the server refused this ${why}. Tell whoever runs it`);
  }
  return status === 403 && !IS_HOSTED ? new Forbidden(text) : new Error(text);
}

export async function request(address: string, init: RequestInit = {}): Promise<Response> {
  const headers = { ...ownHeaders(), ...init.headers };
  const response = await fetch(ROOT + address, { ...init, headers }).catch((cause: unknown) => {
    throw init.signal?.aborted ? cause : new Unreachable();
  });
  await followRevisions(response.headers.get("ttl-revisions"));
  if (response.ok) return response;
  throw refusal(response.status, response.headers.get("content-type"), await response.text());
}

/** A page whose script could not be loaded stays broken, since browsers do not ask for it again. */
export async function reloadWhenServerIsBack(): Promise<void> {
  const isDown = () =>
    request("/api/catalog/list").then(
      () => false,
      (cause) => cause instanceof Unreachable,
    );
  if (!(await isDown())) return;
  while (await isDown()) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  location.reload();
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
      IS_FILE
        ? ((await answerAt(address)) as Answer<R>)
        : (await request(address, { signal })).json(),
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

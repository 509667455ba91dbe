/** Requests that change something. */

import { useMutation } from "@tanstack/react-query";
import type { UseMutationResult } from "@tanstack/react-query";

import { CATALOG, queryClient, request } from "./client";
import type { Answer, Query, Route } from "./client";

export function post<R extends Route>(
  route: R,
  body: Query<R>,
  signal?: AbortSignal,
): Promise<Response> {
  return request(`/api/${route}`, { method: "POST", body: JSON.stringify(body), signal });
}

export function reloadCatalog(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: CATALOG.queryKey });
}

/** Leaves a slow request to finish, where a reload would start it again. */
export function pollCatalog(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: CATALOG.queryKey }, { cancelRefetch: false });
}

/** It is pending until `afterwards` has finished too. */
export function usePost<R extends Route>(
  route: R,
  afterwards?: () => Promise<void>,
): UseMutationResult<Answer<R>, Error, Query<R>> {
  return useMutation({
    mutationFn: async (body: Query<R>): Promise<Answer<R>> => (await post(route, body)).json(),
    onSettled: afterwards,
  });
}

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { UseQueryResult } from "@tanstack/react-query";
import { useState } from "react";

import type { Params } from "../state/address";
import { queryOptions, useSelectionParams } from "./client";
import type { Answer, Query, Route } from "./client";

/**
 * For a query that changes with every frame of a zoom. One request is out at a time, the last
 * answer stays until the next has come, and old ones are soon forgotten.
 */
export function useLatest<R extends Route>(
  route: R,
  query: Query<R>,
  enabled = true,
): UseQueryResult<Answer<R>> & { isBehind: boolean } {
  const wanted = queryOptions(route, { ...useSelectionParams(), ...(query as Params) });
  const [asked, setAsked] = useState({ options: wanted, enabled });
  const result = useQuery({
    ...asked.options,
    enabled: asked.enabled,
    gcTime: 2000,
    structuralSharing: false,
    placeholderData: keepPreviousData,
  });
  const isStale = asked.options.queryKey[1] !== wanted.queryKey[1] || asked.enabled !== enabled;
  if (isStale && !result.isFetching) setAsked({ options: wanted, enabled });
  return { ...result, isBehind: isStale || result.isFetching || result.isPending };
}

import type { UseQueryResult } from "@tanstack/react-query";

import { useApi } from "../../api/client";
import type { Answer } from "../../api/client";
import { useHas, useRange } from "../../state/shared";

/** Each comes when it is ready, so that a slow or damaged file holds up only its own figures. */
export interface Findings {
  operations: UseQueryResult<Answer<"operations/outline">>;
  l1: UseQueryResult<Answer<"buffers/pressure">>;
  dram: UseQueryResult<Answer<"buffers/pressure">>;
  ops: UseQueryResult<Answer<"performance/slowest">>;
  kernels: UseQueryResult<Answer<"kernel/hottest">>;
}

export function useFindings(): Findings {
  const range = useRange();
  const operations = useApi("operations/outline", range, { enabled: useHas("memory") });
  const afterwards = { enabled: operations.isSuccess };
  return {
    operations,
    l1: useApi("buffers/pressure", { ...range, memory: "l1" }, afterwards),
    dram: useApi("buffers/pressure", { ...range, memory: "dram" }, afterwards),
    ops: useApi("performance/slowest", range, { enabled: useHas("ops") }),
    kernels: useApi("kernel/hottest", range, { enabled: useHas("logs") }),
  };
}

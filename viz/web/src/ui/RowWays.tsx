import type { ReactNode } from "react";

import { useApi } from "../api/client";
import { useShowing } from "../state/carried";
import { PageLink } from "./links";

/** Links from a row of the ops CSV to what else was recorded of its launch. */
export function RowWays({ row, isSelected }: { row: number; isSelected?: boolean }): ReactNode {
  const { launch, noc_file: file } = useApi("kernel/recorded", { row }).data ?? {};
  useShowing(isSelected ? { launch: launch?.launch } : {});
  return (
    <>
      {launch && (
        <PageLink to="/kernel" params={{ launch: launch.launch }}>
          Kernel
        </PageLink>
      )}
      {launch && launch.nodes > 0 && (
        <PageLink to="/timeline" params={{ launch: launch.launch }}>
          Timeline
        </PageLink>
      )}
      {file && (
        <PageLink to="/npe" params={{ file }}>
          NoC traffic
        </PageLink>
      )}
    </>
  );
}

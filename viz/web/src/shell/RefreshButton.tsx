import type { ReactNode } from "react";

import { reloadCatalog, usePost } from "../api/change";
import { classes } from "../format";
import { useText } from "../state/address";
import { useKeys } from "../state/keys";

/** Reads this tab's reports again, and looks for new ones. */
export function RefreshButton(): ReactNode {
  const [report] = useText("report");
  const { mutate, isPending, error } = usePost("catalog/refresh", reloadCatalog);
  const refresh = isPending ? undefined : () => mutate({ report });
  useKeys({ R: refresh });
  const purpose = "Read this report again, and look for new ones (R)";
  return (
    <button
      className={classes("plain", error && "bad")}
      style={{ opacity: refresh ? 1 : 0.4 }}
      aria-label="Refresh"
      aria-busy={isPending}
      title={error?.message ?? purpose}
      onClick={refresh}
    >
      {error ? "!" : "↻"}
    </button>
  );
}

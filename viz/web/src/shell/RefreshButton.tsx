import type { ReactNode } from "react";

import { NO_TOKEN, reloadCatalog, usePost } from "../api/change";
import { classes } from "../format";
import { useText } from "../state/address";
import { useKeys } from "../state/keys";
import { useCatalog } from "../state/shared";

/** Reads this tab's reports again, and looks for new ones. */
export function RefreshButton(): ReactNode {
  const [report] = useText("report");
  const mayChange = useCatalog().data?.may_change ?? false;
  const { mutate, isPending, error } = usePost("catalog/refresh", reloadCatalog);
  const refresh = mayChange && !isPending ? () => mutate({ report }) : undefined;
  useKeys({ R: refresh });
  const purpose = "Read this report again, and look for new ones (R)";
  return (
    <button
      className={classes("plain", error && "bad")}
      style={{ opacity: refresh ? 1 : 0.4 }}
      aria-label="Refresh"
      aria-busy={isPending}
      title={mayChange ? (error?.message ?? purpose) : NO_TOKEN}
      disabled={!mayChange}
      onClick={refresh}
    >
      {error ? "!" : "↻"}
    </button>
  );
}

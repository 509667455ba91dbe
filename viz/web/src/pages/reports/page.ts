import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 12,
  path: "/reports",
  title: "Reports",
  needs: [],
  component: lazy(() => import("./ReportsPage")),
};

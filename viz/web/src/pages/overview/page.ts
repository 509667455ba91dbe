import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 1,
  path: "/overview",
  title: "Overview",
  needs: [],
  component: lazy(() => import("./OverviewPage")),
};

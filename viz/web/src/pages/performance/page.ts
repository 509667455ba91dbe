import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 8,
  path: "/performance",
  title: "Performance",
  needs: ["ops"],
  component: lazy(() => import("./PerformancePage")),
  keys: [
    ["v", "The next view"],
    ["s", "Open the slowest op"],
    ["x", "Clear the filters"],
  ],
};

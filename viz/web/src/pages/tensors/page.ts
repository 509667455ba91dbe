import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 5,
  path: "/tensors",
  title: "Tensors",
  needs: ["memory"],
  component: lazy(() => import("./TensorsPage")),
};

import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 7,
  path: "/graph",
  title: "Graph",
  needs: ["memory"],
  component: lazy(() => import("./GraphPage")),
  keys: [
    ["Wheel", "Scroll; with Ctrl zoom"],
    ["j, k", "Next or previous operation"],
    ["n, N", "Next or previous match"],
    ["o", "Open the selected operation"],
  ],
};

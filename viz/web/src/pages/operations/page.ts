import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 4,
  path: "/operations",
  title: "Operations",
  needs: ["memory"],
  component: lazy(() => import("./OperationsPage")),
  keys: [
    ["p, n or ←, →", "The previous or next operation"],
    ["u", "Up to the list"],
    ["m", "L1 or DRAM"],
    ["x", "Addresses in hex or decimal"],
    ["Ctrl + wheel", "Zoom the map"],
  ],
};

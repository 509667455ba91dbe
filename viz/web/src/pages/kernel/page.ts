import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 2,
  path: "/kernel",
  title: "Kernel",
  needs: ["logs"],
  component: lazy(() => import("./KernelPage")),
  keys: [
    ["[ ]", "The launch before, and after"],
    ["j k", "The next line with figures, and the one before"],
    ["o", "From a wait to the line that ends it"],
    ["c", "Show or hide the C++"],
  ],
};

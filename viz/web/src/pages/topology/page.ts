import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 10,
  path: "/topology",
  title: "Topology",
  needs: ["cluster"],
  component: lazy(() => import("./TopologyPage")),
  keys: [
    ["j k", "The next chip, and the one before"],
    ["+ - 0", "Zoom in, out, and to fit"],
    ["Esc", "Back to the whole cluster"],
  ],
};

import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 3,
  path: "/timeline",
  title: "Timeline",
  needs: ["logs"],
  component: lazy(() => import("./TimelinePage")),
  keys: [
    ["Wheel", "Scroll; with Ctrl zoom, with Shift pan"],
    ["[, ]", "Previous or next launch"],
    ["n, N", "Next or previous zone that matches"],
    ["z", "Zoom to the selected zone"],
    ["o", "Open its source line"],
  ],
};

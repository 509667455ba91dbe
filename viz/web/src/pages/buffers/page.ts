import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 6,
  path: "/buffers",
  title: "Buffers",
  needs: ["memory"],
  component: lazy(() => import("./BuffersPage")),
  keys: [
    ["Click", "Open the operation"],
    ["Shift + click", "Follow the buffer"],
    ["Shift + wheel, W, S", "Zoom the addresses"],
    ["p", "Zoom to the peak"],
    ["z", "Zoom to what is followed"],
  ],
};

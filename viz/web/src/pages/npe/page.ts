import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 9,
  path: "/npe",
  title: "NPE",
  needs: ["noc"],
  component: lazy(() => import("./NpePage")),
  keys: [
    ["Space", "Play or pause"],
    ["←, →", "One step back or on"],
    ["<, >", "Ten steps back or on"],
    ["p", "Go to the step with the highest demand"],
    ["o", "Show the whole run, or all that is in view"],
    ["x", "Clear the filters"],
    ["[, ]", "The previous or next trace or timeline"],
  ],
};

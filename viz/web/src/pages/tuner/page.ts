import { lazy } from "react";

import type { PageEntry } from "../../shell/pages";

export const page: PageEntry = {
  order: 11,
  path: "/tuner",
  title: "Tuner",
  needs: ["tuning"],
  isOccasional: true,
  component: lazy(() => import("./TunerPage")),
};

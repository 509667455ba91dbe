import type { ReactNode } from "react";

import { useKeys } from "../state/keys";
import { toggleTheme, useTheme } from "../state/theme";

export function ThemeButton(): ReactNode {
  const purpose = `Use the ${useTheme() === "dark" ? "light" : "dark"} theme`;
  useKeys({ t: toggleTheme });
  return (
    <button className="plain" aria-label={purpose} title={purpose} onClick={toggleTheme}>
      ◐
    </button>
  );
}

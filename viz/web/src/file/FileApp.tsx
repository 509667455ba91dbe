import type { ReactNode } from "react";

import KernelPage from "../pages/kernel/KernelPage";
import PerformancePage from "../pages/performance/PerformancePage";
import app from "../shell/App.module.css";
import { ThemeButton } from "../shell/ThemeButton";
import bar from "../shell/TopBar.module.css";
import { Spacer } from "../ui/layout";
import type { Heading } from "./answers";

export function FileApp({ heading }: { heading: Heading }): ReactNode {
  return (
    <div className={app.app}>
      <header className={bar.bar}>
        <b className={bar.name}>ttl-trace</b>
        <span className="clip">
          {heading.page}: <b>{heading.report}</b>
        </span>
        <Spacer />
        <span className="quiet clip" title={`Written by ttl-trace ${heading.version}`}>
          This file holds {heading.holds}.
        </span>
        <ThemeButton />
      </header>
      <main className={app.main}>
        {heading.page === "Kernel" ? <KernelPage /> : <PerformancePage />}
      </main>
    </div>
  );
}

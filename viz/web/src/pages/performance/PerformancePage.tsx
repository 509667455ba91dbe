import { lazy, Suspense } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Summary } from "../../api/generated/performance";
import { useChoice, useNumber, useText } from "../../state/address";
import { useKeys } from "../../state/keys";
import { IS_FILE } from "../../state/root";
import { SearchBox, Segments } from "../../ui/controls";
import { Page, Spacer } from "../../ui/layout";
import { Loaded, Loading } from "../../ui/states";
import { AdviceView } from "./AdviceView";
import { Answer } from "./Answer";
import { CompareTools, CompareView } from "./CompareView";
import { ActiveFilters, FilterMenu } from "./Filters";
import { OpsTable, TableTools } from "./OpsTable";
import { OptionsMenu } from "./OptionsMenu";
import styles from "./performance.module.css";
import { Regions } from "./Regions";
import { RowPanel } from "./RowPanel";
import { StackedTools, StackedView } from "./StackedView";
import { clearFilters, openRow, showView, takesFilters, useScope, VIEWS } from "./view";

// The table should not wait for the chart library.
const ChartsView = lazy(() => import("./charts/ChartsView"));

const TITLES = VIEWS.map((view) => [view, view.charAt(0).toUpperCase() + view.slice(1)] as const);

export default function PerformancePage(): ReactNode {
  const summary = useApi("performance/summary", useScope(), { keepPrevious: true });
  return (
    <Loaded query={summary} what="the ops CSV">
      {(summary) => <Performance summary={summary} />}
    </Loaded>
  );
}

function Performance({ summary }: { summary: Summary }): ReactNode {
  const [view] = useChoice("view", VIEWS);
  const [search, setSearch] = useText("search");
  const [row] = useNumber("row");
  const slowest = summary.slowest_op;
  useKeys({
    v: () => showView(VIEWS[(VIEWS.indexOf(view) + 1) % VIEWS.length] ?? "table"),
    s: slowest ? () => openRow(slowest.id) : undefined,
    x: clearFilters,
  });
  const tools = (
    <>
      <Segments label="View" value={view} choices={TITLES} onChange={showView} />
      {takesFilters(view) && (
        <>
          <SearchBox label="Filter by name, size or any word" value={search} onChange={setSearch} />
          <FilterMenu summary={summary} />
        </>
      )}
      {!IS_FILE && <OptionsMenu summary={summary} />}
      <Spacer />
      {view === "table" && <TableTools summary={summary} />}
      {view === "stacked" && <StackedTools />}
      {view === "compare" && <CompareTools />}
    </>
  );
  return (
    <Page fill answer={<Answer summary={summary} />} tools={tools}>
      <ActiveFilters summary={summary} />
      {/* The panel opens below the tools, so that no row moves from under the pointer. */}
      <div className={styles.body}>
        <Regions parts={summary.parts} />
        <div className={styles.view}>
          {view === "table" && <OpsTable summary={summary} />}
          {view === "stacked" && <StackedView summary={summary} />}
          {view === "charts" && (
            <Suspense fallback={<Loading what="the charts" />}>
              <ChartsView summary={summary} />
            </Suspense>
          )}
          {view === "advice" && <AdviceView summary={summary} />}
          {view === "compare" && <CompareView />}
        </div>
        {row !== null && <RowPanel id={row} summary={summary} />}
      </div>
    </Page>
  );
}

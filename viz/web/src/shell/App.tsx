import { Component, Suspense, useDeferredValue, useEffect } from "react";
import type { ReactNode } from "react";
import { Redirect } from "wouter";

import { Forbidden } from "../api/client";
import type { Listing } from "../api/generated/catalog";
import { addressOf, toSearch, useParams, usePath } from "../state/address";
import { IS_HOSTED } from "../state/root";
import { JOINER, ownIds, useCatalog, useSelectedReports } from "../state/shared";
import { PageLink } from "../ui/links";
import { Message } from "../ui/marks";
import { Empty, Loaded, Loading, Problem } from "../ui/states";
import styles from "./App.module.css";
import { ContextBar } from "./ContextBar";
import { NewRun } from "./NewRun";
import { NoToken } from "./NoToken";
import { hasContent, PAGES } from "./pages";
import type { PageEntry } from "./pages";
import { PARTS } from "./parts";
import { TopBar } from "./TopBar";

export function App(): ReactNode {
  const path = `/${usePath().split("/")[1]}`;
  const page = PAGES.find((page) => page.path === path);
  const names = useSelectedReports().map((report) => report.name);
  const title = [page?.title, names.join(" + "), "ttl-trace"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);
  const catalog = useCatalog();
  if (catalog.error instanceof Forbidden) return <NoToken />;
  return (
    <div className={styles.app}>
      <TopBar current={page} />
      <Loaded query={catalog} what="the list of reports">
        {(listing) => (
          <>
            {!IS_HOSTED && <NewRun listing={listing} />}
            <Content page={page} listing={listing} />
          </>
        )}
      </Loaded>
    </div>
  );
}

function Content({ page, listing }: { page?: PageEntry; listing: Listing }): ReactNode {
  const params = useParams();
  const ids = params.get("report");
  const reports = useSelectedReports();
  const parts = reports.flatMap((report) => report.parts);
  const lasting = ids ? ownIds(listing.reports, ids) : listing.default;
  if (lasting && lasting !== ids) {
    // A Redirect acts only when it is mounted, and the next one may follow at once.
    const to = location.pathname + toSearch({ report: lasting }, params);
    return <Redirect key={lasting} replace to={to} />;
  }
  if (!page || (!ids && page.path !== "/reports")) {
    return <Redirect replace to={addressOf(ids ? "/overview" : "/reports")} />;
  }
  if (page.path !== "/reports" && reports.length !== ids?.split(JOINER).length) {
    return (
      <Empty>
        {IS_HOSTED
          ? "The report that this link names has expired or was deleted, or the link is cut short."
          : "The report that this link names is not open here."}{" "}
        <PageLink to="/reports" params={{ report: null }}>
          Choose a report
        </PageLink>
      </Empty>
    );
  }
  // A tuner's result has only its own page, until a candidate is chosen there.
  if (parts.join() === "tuning" && !["/tuner", "/reports"].includes(page.path)) {
    return <Redirect key="tuner" replace to={addressOf("/tuner")} />;
  }
  if (!hasContent(page, parts)) {
    return (
      <Empty>
        {page.needs.map((kind) => (
          <p key={kind}>
            <b>This report has no {PARTS[kind].name}.</b>
            <br />
            <Message text={PARTS[kind].recipe} />
          </p>
        ))}
      </Empty>
    );
  }
  // With other reports a page starts afresh, and so never shows one's figures under another's name.
  const shown = [ids, params.get("rank"), reports.map((report) => report.revision)];
  const key = [page.path, page.path !== "/reports" && shown].join();
  return (
    <>
      {parts.includes("memory") && !["/reports", "/topology"].includes(page.path) && <ContextBar />}
      <main className={styles.main}>
        <Boundary key={key}>
          <Suspense fallback={<Loading what="the page" />}>
            <Deferred page={page} />
          </Suspense>
        </Boundary>
      </main>
    </>
  );
}

/** Once a fallback has shown, React keeps it for 300 ms. A deferred render waits without one. */
function Deferred({ page }: { page: PageEntry }): ReactNode {
  return useDeferredValue(true, false) ? <page.component /> : <Loading what="the page" />;
}

/** A page that fails says so, and leaves the others usable. */
class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  state: { error: Error | null } = { error: null };

  static getDerivedStateFromError(cause: Error): { error: Error } {
    return { error: new Error(`This page failed: ${cause.message}`) };
  }

  render(): ReactNode {
    return this.state.error ? <Problem error={this.state.error} /> : this.props.children;
  }
}

import { useEffect } from "react";
import type { ReactNode } from "react";

import { pollCatalog } from "../../api/change";
import type { Listing } from "../../api/generated/catalog";
import { bytes, count, plural } from "../../format";
import { useText } from "../../state/address";
import { JOINER, useCatalog, useSelectedReports } from "../../state/shared";
import { SearchBox } from "../../ui/controls";
import { Page, Spacer } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Loaded, Problem, Warnings } from "../../ui/states";
import { RemotePanel } from "./RemotePanel";
import styles from "./Reports.module.css";
import { ReportTable } from "./ReportTable";
import { TransferList } from "./TransferList";
import { DropZone, UploadButtons } from "./Upload";

/** How soon another server's or command's change to the store shows. */
const POLL_MS = 3000;

export default function ReportsPage(): ReactNode {
  useEffect(() => {
    const timer = setInterval(() => document.hidden || pollCatalog(), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  useEffect(() => {
    // A second click would repeat what the first did, or hit what has taken the button's place.
    const ignoreRepeat = (event: MouseEvent) => {
      if (event.detail < 2) return;
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener("click", ignoreRepeat, true);
    return () => removeEventListener("click", ignoreRepeat, true);
  }, []);
  return (
    <Loaded query={useCatalog()} what="the list of reports">
      {(listing) => <Reports listing={listing} />}
    </Loaded>
  );
}

function Reports({ listing }: { listing: Listing }): ReactNode {
  const [search, setSearch] = useText("search");
  const { reports, copies, store, problems } = listing;
  const refusal = store.problem;
  const stored = copies.reduce((sum, copy) => sum + copy.bytes, 0);
  const isEmpty = reports.length + copies.length === 0;
  const buttons = <UploadButtons limits={store.limits} disabled={refusal !== null} />;
  return (
    <Page
      fill
      answer={<Answer listing={listing} />}
      tools={
        !isEmpty && (
          <>
            <SearchBox label="Filter by name or place" value={search} onChange={setSearch} />
            <Spacer />
            <span className="quiet">Drop a folder, zip or tar anywhere, or</span>
            {buttons}
          </>
        )
      }
      aside={!store.hosted && <RemotePanel disabled={refusal !== null} />}
    >
      {refusal !== null && <Problem error={new Error(refusal)} />}
      <Warnings of={problems.map((message) => ({ message }))} />
      <TransferList copies={copies} />
      {isEmpty ? (
        <div className={styles.invitation}>
          <h2>Drop a report here</h2>
          <p>
            A folder, a zip or a tar, or single files: <code>db.sqlite</code>, a graph capture, an
            ops CSV, a device log, NoC traces, an NPE timeline or a cluster descriptor.
          </p>
          <p>{buttons}</p>
          <p>
            To record one without a card, run <code>ttlc --report --auto-profile PROGRAM.py</code>{" "}
            {store.hosted ? (
              <>
                on your own machine, and drop its folder <code>generated</code> here.
              </>
            ) : (
              "in the folder where the server started, and press ↻ above."
            )}
          </p>
        </div>
      ) : (
        <ReportTable listing={listing} search={search} />
      )}
      {store.path && (
        <p className={styles.footer} data-testid="store">
          Uploads and synced copies {stored > 0 ? `take ${bytes(stored)}` : "are kept"} in{" "}
          {store.path}. Each may hold {bytes(store.limits.bytes)} and {count(store.limits.entries)}{" "}
          files.
        </p>
      )}
      {store.hosted && (
        <p className={styles.footer} data-testid="store">
          Your uploads belong to this browser, and nobody else sees one unless you give them its
          link.{store.hosted.used > 0 && ` They use ${bytes(store.hosted.used)} of your quota.`}
          <br />
          {store.hosted.terms}
        </p>
      )}
      <DropZone limits={store.limits} refusal={refusal} />
    </Page>
  );
}

function Answer({ listing }: { listing: Listing }): ReactNode {
  const [ids] = useText("report");
  const selected = useSelectedReports();
  if (listing.reports.length === 0) return <h1>No reports yet</h1>;
  const isWhole = selected.length === ids.split(JOINER).length;
  return (
    <>
      <strong>{plural(listing.reports.length, "report")}.</strong>{" "}
      {isWhole ? (
        <>
          This tab shows{" "}
          <PageLink to="/overview">{selected.map((report) => report.name).join(" + ")}</PageLink>.
        </>
      ) : (
        `${ids && "The one that this tab showed is gone. "}Choose one to open.`
      )}
    </>
  );
}

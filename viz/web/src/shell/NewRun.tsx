import { useState } from "react";
import type { ReactNode } from "react";

import type { Listing } from "../api/generated/catalog";
import { useText } from "../state/address";
import { useSelectedReports } from "../state/shared";
import { PageLink } from "../ui/links";
import styles from "./App.module.css";

/** Says that a run was recorded while this tab was open. */
export function NewRun({ listing }: { listing: Listing }): ReactNode {
  const [ids] = useText("report");
  const [known, setKnown] = useState(listing);
  const isReplaced = useSelectedReports().some(({ id, revision, is_replacement }) => {
    const before = known.reports.find((report) => report.id === id);
    return is_replacement && before?.revision !== revision;
  });
  const newer = listing.default !== known.default && listing.default !== ids && listing.default;
  if (!isReplaced && !newer) return null;
  return (
    <p role="status" className={styles.newRun}>
      {newer ? (
        <span>
          There is a new run.{" "}
          <PageLink to="/overview" params={{ report: newer, first: null, last: null }}>
            Open it
          </PageLink>
        </span>
      ) : (
        "There is a new run, which has replaced the one before. This page now shows it."
      )}
      <button className="plain" aria-label="Dismiss" onClick={() => setKnown(listing)}>
        ✕
      </button>
    </p>
  );
}

/** Looks out for new runs, and offers each with its comparison with the one before. */

import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { ReactNode } from "react";

import { reloadCatalog } from "../api/change";
import { useSelectionParams, queryOptions } from "../api/client";
import type { ListedReport, Listing } from "../api/generated/catalog";
import { usePath } from "../state/address";
import { usePartners } from "../state/partners";
import { JOINER, useSelectedReports } from "../state/shared";
import { PageLink } from "../ui/links";
import styles from "./App.module.css";

const LOOK_EVERY_MS = 1500;

function useLookOut(): void {
  const { data: state } = useQuery({
    ...queryOptions("compare/watch", { report: useSelectionParams().report }),
    refetchInterval: LOOK_EVERY_MS,
    // The user is at a terminal while the program runs.
    refetchIntervalInBackground: true,
    refetchOnWindowFocus: "always",
  });
  useEffect(() => {
    if (state !== undefined) void reloadCatalog();
  }, [state]);
}

export function NewRun({ listing }: { listing: Listing }): ReactNode {
  useLookOut();
  const [known, setKnown] = useState(listing);
  const selected = useSelectedReports();
  const earlier = new Map(known.reports.map((report) => [report.id, report]));
  const formerly = ({ id, other_ids }: ListedReport) =>
    [id, ...other_ids].map((id) => earlier.get(id)).find(Boolean);
  const isNew = (report: ListedReport) => {
    const [then, { copy, revision, modified, is_replacement }] = [formerly(report), report];
    const isLater = is_replacement || (modified ?? 0) > (then?.modified ?? 0);
    return copy === null && then?.revision !== revision && (!then || isLater);
  };
  const isShown = ({ id }: ListedReport) => selected.some((report) => report.id === id);
  // A tuner writes its result again after each candidate, and its page simply follows.
  const isWorthSaying = (report: ListedReport) =>
    !isShown(report) || (formerly(report) && !report.parts.includes("tuning"));
  const [newest] = listing.reports
    .filter(isNew)
    .toSorted((a, b) => (b.modified ?? 0) - (a.modified ?? 0));
  if (!newest || !isWorthSaying(newest)) return null;
  const usual = listing.default?.split(JOINER) ?? [];
  const ids = usual.includes(newest.id) ? usual : [newest.id];
  const dismiss = () => setKnown(listing);
  return (
    <p role="status" className={styles.newRun}>
      <span onClick={({ target }) => (target as Element).closest("a") && dismiss()}>
        <Offer report={newest} ids={ids} isShown={isShown(newest)} />
      </span>
      <button className="plain" aria-label="Dismiss" onClick={dismiss}>
        ✕
      </button>
    </p>
  );
}

/** `ids` are those of the reports that make up the run. */
function Offer(props: { report: ListedReport; ids: string[]; isShown: boolean }): ReactNode {
  const { name, parts } = props.report;
  const [path, own] = [usePath(), useSelectionParams().report];
  const report = props.isShown ? String(own) : props.ids.join(JOINER);
  const isOnKernels = /^\/(kernel|timeline)/.test(path);
  const part = parts.includes("logs") && (isOnKernels || !parts.includes("ops")) ? "logs" : "ops";
  const page = part === "logs" ? "/kernel" : "/performance";
  const against = usePartners(parts.includes(part) ? report : null, part).data?.previous;
  if (parts.includes("tuning")) {
    return (
      <>
        There is a new result of the tuner, {name}.
        <PageLink to="/tuner" params={{ report }}>
          Open it
        </PageLink>
      </>
    );
  }
  return (
    <>
      {props.isShown ? (
        "There is a new run, which has replaced the one before. This page now shows it."
      ) : (
        <>
          There is a new run, {name}.
          <PageLink to={path === page ? page : "/overview"} params={{ report }}>
            Open it
          </PageLink>
        </>
      )}
      {against && (
        <PageLink to={page} params={{ report, view: "compare", against }}>
          Compare with the run before
        </PageLink>
      )}
    </>
  );
}

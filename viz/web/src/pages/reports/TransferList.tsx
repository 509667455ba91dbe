import type { ReactNode } from "react";
import { Link } from "wouter";

import type { StoredCopy } from "../../api/generated/catalog";
import { bytes } from "../../format";
import { Problem, Warnings } from "../../ui/states";
import styles from "./Reports.module.css";
import { overviewOf } from "./selection";
import { useTransfers } from "./transfers";

export function TransferList({ copies }: { copies: StoredCopy[] }): ReactNode {
  const isThere = (id: string) => copies.some((copy) => copy.id === id);
  const transfers = useTransfers().filter(({ outcome }) => !outcome || isThere(outcome.id));
  if (transfers.length === 0) return null;
  return (
    <ul className={styles.transfers} aria-label="Transfers">
      {transfers.map(({ key, name, step, progress, outcome, error, dismiss }) => {
        const copy = copies.find((copy) => copy.id === outcome?.id);
        const ids = copy?.default;
        // The store numbers a name that is taken.
        const shown = copy && !copy.remote ? copy.name : name;
        const isRunning = !outcome && !error;
        return (
          <li key={key}>
            <div>
              <b className="clip" title={shown}>
                {shown}
              </b>
              {isRunning && (
                <progress aria-label={name} value={progress?.done} max={progress?.total || 1} />
              )}
              <span role="status" className={outcome ? "good" : "quiet"}>
                {outcome?.summary}
                {isRunning &&
                  (progress ? `${bytes(progress.done)} of ${bytes(progress.total)}` : step)}
              </span>
              {ids && <Link href={overviewOf(ids)}>Open</Link>}
              <button className={`plain ${styles.action}`} onClick={dismiss}>
                {isRunning ? "Cancel" : "Dismiss"}
              </button>
            </div>
            {error && <Problem error={error} />}
            <Warnings of={outcome?.warnings ?? []} />
          </li>
        );
      })}
    </ul>
  );
}

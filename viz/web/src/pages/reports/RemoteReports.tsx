import { useState } from "react";
import type { ReactNode } from "react";

import type { Remote, RemoteListing } from "../../api/generated/ssh";
import { bytes, fileName, plural } from "../../format";
import { Badge } from "../../ui/marks";
import { Warnings } from "../../ui/states";
import { Parts } from "./Parts";
import styles from "./Reports.module.css";
import { dateAndTime } from "./time";
import { sync } from "./transfers";

interface Props {
  remote: Remote;
  listing: RemoteListing;
}

export function RemoteReports({ remote, listing }: Props): ReactNode {
  const { path: top, reports, warnings } = listing;
  // Since the listing was made.
  const [synced, setSynced] = useState<string[]>([]);
  const start = async (path: string) => {
    if (await sync({ ...remote, path })) setSynced((paths) => [...paths, path]);
  };
  return (
    <>
      <div className={styles.remoteHead}>
        <span>
          <b>{plural(reports.length, "report")}</b> in {top}
        </span>
        {reports.length !== 1 && (
          <button onClick={() => start(top)}>{reports.length ? "Sync all" : "Sync anyway"}</button>
        )}
      </div>
      {reports.length === 0 && (
        <p className="quiet">
          No file there has the name of a report&apos;s. A sync takes the folder&apos;s own CSV,
          JSON and YAML files, and keeps them if they turn out to be reports.
        </p>
      )}
      <Warnings of={warnings} />
      <ul className={styles.remote} aria-label="Remote reports">
        {reports.map(({ path, parts, bytes: size, modified, copy: listed }) => {
          const copy = synced.includes(path) || synced.includes(top) ? "current" : listed;
          const name = path.slice(top.length).replace(/^\//, "") || fileName(path);
          return (
            <li key={path}>
              <span className={styles.place} title={path}>
                <bdi>{name}</bdi>
              </span>
              <button aria-label={`Sync ${name}`} onClick={() => start(path)}>
                Sync
              </button>
              <small>
                {dateAndTime(modified)} · {bytes(size)} <Parts of={parts} />
                {copy === "current" && <Badge tone="good">synced</Badge>}
                {copy === "outdated" && <Badge tone="warn">changed</Badge>}
              </small>
            </li>
          );
        })}
      </ul>
    </>
  );
}

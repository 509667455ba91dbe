import type { ReactNode } from "react";

import { useApi } from "../../../api/client";
import type { Floor, HottestLink } from "../../../api/generated/npe";
import { bytes, count, percent, plural } from "../../../format";
import { Swatch } from "../../../ui/marks";
import { Empty, Loaded } from "../../../ui/states";
import { levelOf } from "../demand";
import { pickPlace } from "../filters";
import styles from "../npe.module.css";
import { linkName, nodeName } from "../places";
import type { PanelProps } from "./Panel";

/** What loads a link, with shares of its bytes. */
export function loadOf(floor: Floor, { causes, sources, source_count }: HottestLink): string {
  const share = (part: number | null) =>
    part !== null && part < 99.5 ? `${part < 1 ? "<1" : count(part)}% ` : "";
  const what = causes.map(
    ({ event_type, zone, percent }) => `${share(percent)}${event_type}${zone ? ` in ${zone}` : ""}`,
  );
  const from = sources.map(({ node, percent }) => `${share(percent)}from ${nodeName(floor, node)}`);
  const more = source_count - sources.length;
  return `${what.join(", ")}; ${from.join(", ")}${more ? ` and ${count(more)} more` : ""}`;
}

export function HotLinks({ summary: { floor }, scope, onSeek }: PanelProps): ReactNode {
  const survey = useApi("npe/survey", scope, { keepPrevious: true });
  const isMean = (scope.to ?? 0) - (scope.from ?? 0) > 1;
  return (
    <Loaded query={survey} what="the links">
      {({ hottest }) =>
        hottest.length === 0 ? (
          <Empty>No link carries a transfer that passes the filters at this time.</Empty>
        ) : (
          <ol aria-label="Hot links" className={styles.hot}>
            {hottest.map((hot) => (
              <li key={hot.link}>
                <button className="link" onClick={() => pickPlace({ link: hot.link })}>
                  {linkName(floor, hot.link, hot.to)}
                </button>
                <span>
                  {" "}
                  {isMean && (
                    <button className="link" onClick={() => onSeek(hot.peak_step)}>
                      peak {percent(hot.peak_percent)}
                    </button>
                  )}
                </span>
                <b
                  className="number"
                  title={isMean ? "Mean demand, by which the list is ordered" : undefined}
                >
                  <Swatch color={levelOf(hot.demand_percent).color} />
                  {isMean && <span className={styles.mean}>mean </span>}
                  {percent(hot.demand_percent)}
                </b>
                <p>
                  {hot.transfers > 0 &&
                    `${plural(hot.transfers, "transfer")}, ${bytes(hot.bytes)}: ${loadOf(floor, hot)}`}
                </p>
              </li>
            ))}
          </ol>
        )
      }
    </Loaded>
  );
}

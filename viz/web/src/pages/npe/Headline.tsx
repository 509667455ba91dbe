/** The whole run in a line, and then the links that the filters leave. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { ChipEstimate, SourceRow, TimelineSummary } from "../../api/generated/npe";
import { atLeast, count, percent } from "../../format";
import { explainDemand } from "./demand";
import { hasFilters, pickPlace, scopeInWords, useFilters, useTraffic } from "./filters";
import type { View } from "./filters";
import styles from "./npe.module.css";
import { recordedBy } from "./origin";
import { loadOf } from "./panel/HotLinks";
import { linkName, NOCS } from "./places";

interface Props {
  timeline: View;
  source: SourceRow;
  summary: TimelineSummary;
}

export function Headline({ timeline, source, summary }: Props): ReactNode {
  const { floor, estimates } = summary;
  const [filters, traffic] = [useFilters(), useTraffic(timeline)];
  const survey = useApi("npe/survey", { ...timeline, ...filters, from: 0, to: summary.steps }).data;
  const [hottest, scope] = [survey?.hottest[0], scopeInWords(filters)];
  const noc = filters.noc && NOCS.indexOf(filters.noc);
  const ofNoc = noc == null ? null : (summary.noc_percent[noc] ?? null);
  const [slowest] = estimates;
  if (summary.transfers === 0 && summary.peak_demand_percent === 0) {
    return <p>No data moves over the NoCs in this {source.kind}.</p>;
  }
  return (
    <>
      <p>
        {hasFilters(filters) && "Whole run: "}
        {slowest ? (
          <Estimated of={slowest} summary={summary} />
        ) : (
          <Stated source={source} summary={summary} />
        )}{" "}
        DRAM runs at <strong>{percent(summary.dram_percent)}</strong> of its peak, and the average
        link{ofNoc !== null && ` of NoC ${noc}`} at{" "}
        <strong>{percent(ofNoc ?? summary.link_percent)}</strong>.{" "}
        {!slowest && (
          <>
            Some link{scope} is overloaded <strong>{percent(traffic?.overloaded_percent)}</strong>{" "}
            of the time.
          </>
        )}
      </p>
      <p className={styles.second}>
        {survey && !hottest && `No link carries anything${scope}.`}
        {hottest && (
          <>
            Hottest{scope}:{" "}
            <button className="link" onClick={() => pickPlace({ link: hottest.link })}>
              {linkName(floor, hottest.link, hottest.to)}
            </button>
            , with a mean demand of{" "}
            <strong title={explainDemand(floor.link_capacity)}>
              {percent(hottest.demand_percent)}
            </strong>
            {hottest.transfers > 0 && `: ${loadOf(floor, hottest)}`}.
          </>
        )}
      </p>
    </>
  );
}

export function signed(value: number): string {
  return `${value < 0 ? "−" : "+"}${percent(Math.abs(value))}`;
}

function Estimated({ of, summary }: { of: ChipEstimate; summary: TimelineSummary }): ReactNode {
  const { trace } = of;
  const bound = trace.measured_is_upper_bound ? "at most " : "";
  return (
    <>
      <strong>{atLeast(count(trace.estimated_cycles), summary.complete)} cycles</strong> estimated
      {summary.estimates.length > 1 && ` on chip ${trace.chip}, the slowest`}
      {trace.measured_cycles === null
        ? "; the trace has no end to measure"
        : `, against ${bound}${count(trace.measured_cycles)} ` +
          recordedBy(summary.origin).toLowerCase()}
      {trace.error_percent !== null && ` (${signed(trace.error_percent)})`}. Congestion costs{" "}
      <strong>
        {count(trace.congestion_cycles)} cycles ({percent(of.congestion_percent)})
      </strong>
      .
    </>
  );
}

function Stated({ source, summary }: Omit<Props, "timeline">): ReactNode {
  return (
    <>
      <strong>{atLeast(count(summary.estimated_cycles), summary.complete)} cycles</strong>{" "}
      estimated; a timeline holds no measured time.{" "}
      {source.congestion_percent !== null && (
        <>
          Congestion costs <strong>{percent(source.congestion_percent)}</strong>, says the ops
          CSV.{" "}
        </>
      )}
    </>
  );
}

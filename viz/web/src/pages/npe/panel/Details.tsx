/** The figures of the whole run that the headline leaves out. */

import type { ReactNode } from "react";

import type { ChipEstimate } from "../../../api/generated/npe";
import { bytes, count, percent, plural } from "../../../format";
import { Facts, Section } from "../../../ui/layout";
import { explainDemand } from "../demand";
import { hasFilters, scopeInWords, useFilters } from "../filters";
import type { View } from "../filters";
import { signed } from "../Headline";
import styles from "../npe.module.css";
import { recordedBy } from "../origin";
import type { PanelProps } from "./Panel";

const ARCHS = { grayskull: "Grayskull", wormhole: "Wormhole", blackhole: "Blackhole" };

export function Details({ summary, traffic }: PanelProps): ReactNode {
  const { floor, cycles_per_step: length } = summary;
  const [noc0, noc1] = summary.noc_percent.map(percent);
  const filters = useFilters();
  const estimates = summary.estimates.filter(
    ({ trace }) => trace.chip === (filters.chip ?? trace.chip),
  );
  return (
    <div className={styles.details} tabIndex={0}>
      <Section title={`Traffic${scopeInWords(filters)}`}>
        {traffic && (
          <Facts
            of={[
              ["Moved", `${plural(traffic.transfers, "transfer")}, ${bytes(traffic.bytes)}`],
              [
                "Fabric",
                traffic.fabric_transfers > 0 && plural(traffic.fabric_transfers, "transfer"),
              ],
              ["Mean demand", percent(traffic.mean_demand_percent)],
              [
                "Peak demand",
                traffic.peak_demand_percent > 0 &&
                  `${percent(traffic.peak_demand_percent)}, in step ${traffic.peak_step}`,
              ],
              ["Overloaded", `some link, ${percent(traffic.overloaded_percent)} of the time`],
            ]}
          />
        )}
      </Section>
      <Section title="Whole run" note={hasFilters(filters) && "without the filters"}>
        <Facts
          of={[
            ["Chips", `${floor.chips.length} × ${floor.arch ? ARCHS[floor.arch] : "unknown"}`],
            [
              "Steps",
              count(summary.steps) + (length === null ? "" : ` of ${plural(length, "cycle")}`),
            ],
            ["DRAM utilisation", percent(summary.dram_percent)],
            ["Link utilisation", `${percent(summary.link_percent)}: NoC 0 ${noc0}, NoC 1 ${noc1}`],
            [
              "By multicasts",
              summary.multicast_percent !== null && percent(summary.multicast_percent),
            ],
          ]}
        />
        <p className="quiet">{explainDemand(floor.link_capacity)}</p>
      </Section>
      {estimates.map((estimate) => (
        <Chip key={estimate.trace.file} of={estimate} origin={summary.origin} noc={filters.noc} />
      ))}
    </div>
  );
}

interface ChipProps {
  of: ChipEstimate;
  origin: string | null;
  noc: View["noc"];
}

function Chip({ of, origin, noc }: ChipProps): ReactNode {
  const { trace } = of;
  const error =
    trace.error_percent === null ? "" : `; the estimate is off by ${signed(trace.error_percent)}`;
  const bound = trace.measured_is_upper_bound ? "at most " : "";
  const busiest = trace.hottest_links.find((link) => link.noc === (noc ?? link.noc));
  return (
    <Section
      title={`Chip ${trace.chip}${trace.card ? ` (${trace.card})` : ""}`}
      note={<span className="clip">{trace.file}</span>}
    >
      <Facts
        of={[
          ["Estimated", `${count(trace.estimated_cycles)} cycles`],
          [
            recordedBy(origin),
            trace.measured_cycles === null
              ? "not recorded"
              : `${bound}${count(trace.measured_cycles)} cycles${error}`,
          ],
          ["Congestion", `${count(trace.congestion_cycles)} cycles lost to other nodes`],
          [
            "A transfer takes",
            `${count(trace.mean_transfer_cycles)} cycles, ${count(trace.mean_uncongested_transfer_cycles)} alone`,
          ],
          [
            "Busiest link",
            busiest &&
              `${percent(busiest.utilisation_percent)} utilised: ${busiest.noc.replace("NOC_", "NoC ")} ${busiest.direction} at (${busiest.from.x},${busiest.from.y})`,
          ],
          [
            "DRAM",
            `${bytes(trace.dram.bytes)} at ${count(trace.dram.gb_per_s, 1)} GB/s (nominal clock), ${percent(trace.dram.utilisation_percent)} of the peak`,
          ],
          ...trace.fabric.map(({ node, to_chip, transfers, bytes: size }): [string, string] => [
            `Ethernet (${node.x},${node.y})`,
            `${plural(transfers, "transfer")}, ${bytes(size)}${to_chip === null ? "" : `, to chip ${to_chip}`}`,
          ]),
        ]}
      />
    </Section>
  );
}

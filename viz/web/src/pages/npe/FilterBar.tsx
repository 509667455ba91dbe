import { memo } from "react";
import type { ReactNode } from "react";

import type { RouteUse, TimelineSummary } from "../../api/generated/npe";
import { count } from "../../format";
import { useFlag, useParams } from "../../state/address";
import { useKeys } from "../../state/keys";
import { Checkbox, Segments, Select } from "../../ui/controls";
import { Spacer, Toolbar } from "../../ui/layout";
import { clearFilters, hasFilters, pickPlace, setFilter } from "./filters";
import type { View } from "./filters";
import { kindOf, linkName, nodeAt, nodeName, placeOf } from "./places";

type Choice = readonly [string, string];

interface Props {
  summary: TimelineSummary;
  filters: View;
  routes: RouteUse | undefined;
}

export const FilterBar = memo(function FilterBar({ summary, filters, routes }: Props): ReactNode {
  const { floor } = summary;
  const params = useParams();
  const [showsRoutes, setShowsRoutes] = useFlag("routes");
  useKeys({ x: clearFilters });
  const control = (name: string, label: string) => ({
    label,
    value: params.get(name) ?? "",
    onChange: (value: string) => setFilter(name, value, filters),
  });
  const select = (name: string, label: string, all: string, choices: Choice[]) => {
    const { value } = control(name, label);
    // What the address asks for stays in sight, even if this timeline has no such thing.
    const unlisted: Choice[] = value && !choices.some(([v]) => v === value) ? [[value, value]] : [];
    return (
      choices.length + unlisted.length > 0 && (
        <Select {...control(name, label)} choices={[["", all], ...choices, ...unlisted]} />
      )
    );
  };
  const plain = (names: string[]) => names.map((name): Choice => [name, name]);
  const chips = floor.chips.map(({ id }): Choice => [`${id}`, `Chip ${id}`]);
  const fabric: Choice[] = [
    ["only", "Fabric only"],
    ["none", "No fabric"],
  ];
  const isMisread = summary.estimates.some(({ trace }) => /assumed|option/.test(trace.arch_source));
  return (
    <Toolbar>
      <Segments
        {...control("noc", "NoC")}
        choices={[
          ["", "Both"],
          ["0", "NoC 0"],
          ["1", "NoC 1"],
        ]}
      />
      {select("chip", "Chip", "All chips", chips.length > 1 ? chips : [])}
      {select("type", "Event type", "All events", plain(summary.event_types))}
      {select("fabric", "Fabric", "Fabric and local", summary.fabric_transfers ? fabric : [])}
      {select("zone", "Zone", "All zones", plain(summary.zones))}
      <Select
        label="Node"
        value={String(filters.node ?? "")}
        choices={[["", "All nodes"], ...nodeChoices(summary, filters)]}
        onChange={(node) => pickPlace(node ? { node: Number(node) } : {})}
      />
      {filters.link != null && (
        <button title="Stop filtering by this link" onClick={() => pickPlace({})}>
          {linkName(floor, filters.link)} ×
        </button>
      )}
      {hasFilters(filters) && <button onClick={clearFilters}>Clear</button>}
      <Spacer />
      {isMisread &&
        select("arch", "Chip to time the trace as", "As Wormhole", [["blackhole", "As Blackhole"]])}
      <Checkbox
        label={
          routes && routes.routes.length < routes.count
            ? `Draw routes: the ${routes.routes.length} busiest of ${count(routes.count)}`
            : "Draw routes"
        }
        value={showsRoutes}
        onChange={setShowsRoutes}
      />
    </Toolbar>
  );
});

/** Those of one chip, since a cluster has too many for a list. */
function nodeChoices({ floor }: TimelineSummary, { chip, node }: View): Choice[] {
  const shown = node != null ? placeOf(node).chip : (chip ?? floor.chips[0]?.id ?? 0);
  const all = Array.from({ length: floor.width * floor.height }, (_, index) =>
    nodeAt(shown, Math.floor(index / floor.height), index % floor.height),
  );
  const isUsed = (id: number) => id === node || kindOf(floor, id)?.kind !== "router";
  return all.filter(isUsed).map((id) => [`${id}`, nodeName(floor, id)]);
}

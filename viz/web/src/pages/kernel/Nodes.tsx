/** Which nodes are slow: in the whole kernel, or in the selected line or zone. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Query } from "../../api/client";
import type { LaunchRow, NodeFigure, NodeMap } from "../../api/generated/kernel";
import { atLeast, count, plural, UNKNOWN } from "../../format";
import { setParams, useFlag, useNumber, useText } from "../../state/address";
import { IS_FILE } from "../../state/root";
import { Select } from "../../ui/controls";
import { FloorPlan } from "../../ui/FloorPlan";
import { Toolbar } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { DataTable } from "../../ui/table/DataTable";
import type { Column } from "../../ui/table/DataTable";
import { localRows } from "../../ui/table/rows";
import { NO_SELECTION } from "./address";
import type { SelectedLine } from "./address";
import styles from "./Kernel.module.css";

const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** What the map shows, in words and as a query. */
function useMeasure(selected?: SelectedLine): [string, Query<"kernel/nodes">] {
  const [[zone], [busy]] = [useText("zone"), useFlag("busy")];
  if (selected?.row.heat.length) {
    const { listing, row } = selected;
    return [`Line ${row.number}`, { kernel: listing.kernel, line: row.number }];
  }
  if (zone) return [zone, { zone }];
  return busy ? ["Busy time", { busy }] : ["Kernel time", {}];
}

function nameOf({ place, logical }: NodeFigure): string {
  const noc = `(${place.x},${place.y})`;
  return logical ? `(${logical.x},${logical.y}) at NoC ${noc}` : noc;
}

function span(map: NodeMap): [number, number] | undefined {
  const [most, least] = [map.nodes[0], map.nodes.findLast(({ cycles }) => cycles !== null)];
  return most?.cycles == null || least?.cycles == null ? undefined : [least.cycles, most.cycles];
}

interface HeatMapProps {
  map: NodeMap;
  chip: number | undefined;
  labelled?: boolean;
}

/** The scale spans at least a tenth of the largest figure, so that equal nodes look equal. */
function HeatMap({ map, chip, labelled }: HeatMapProps): ReactNode {
  const [least, most] = span(map) ?? [0, 0];
  const strength = (cycles: number) => 1 - (most - cycles) / Math.max(1, most - least, most / 10);
  const nodes = map.nodes.filter(({ place }) => place.chip === chip);
  return (
    <FloorPlan
      label={labelled ? "Heat map of the nodes" : "Nodes at a glance"}
      className={labelled ? styles.largeMap : styles.smallMap}
      labelled={labelled}
      plan={map.floor_plan}
      painted={nodes.map((node) => ({
        ...node.place,
        title: `${nameOf(node)}: ${node.cycles === null ? "no figure" : `${count(node.cycles)} cycles`}`,
        text: node.cycles === null ? UNKNOWN : short.format(node.cycles),
        fill:
          node.cycles === null
            ? "var(--line-strong)"
            : `color-mix(in srgb, var(--heat) ${18 + 57 * strength(node.cycles)}%, var(--page))`,
      }))}
    />
  );
}

export function NodesAtAGlance(props: { launch: number; selected?: SelectedLine }): ReactNode {
  const [name, measure] = useMeasure(props.selected);
  const query = useApi(
    "kernel/nodes",
    { launch: props.launch, ...measure },
    { keepPrevious: true },
  );
  const map = query.data;
  if (!map?.nodes.length) return null;
  const ends = [...new Set(span(map)?.map((cycles) => short.format(cycles)))];
  return (
    <button
      className={`plain ${styles.glance}`}
      title="Open the heat map of the nodes"
      onClick={() => setParams({ view: "nodes" }, { push: true })}
    >
      <HeatMap map={map} chip={map.nodes[0]?.place.chip} />
      <span className="clip">{name}</span>
      <span className="quiet">{query.isPlaceholderData ? "…" : ends.join(" to ") || UNKNOWN}</span>
    </button>
  );
}

export function Nodes({ row, selected }: { row: LaunchRow; selected?: SelectedLine }): ReactNode {
  const { launch } = row;
  const [name, measure] = useMeasure(selected);
  const [[risc, setRisc], [chosenChip, setChip]] = [useText("on"), useNumber("chip")];
  const all = useApi("kernel/nodes", { launch, ...measure }).data;
  const query = useApi("kernel/nodes", { launch, risc, ...measure });
  const chips = [...new Set(all?.nodes.map(({ place }) => place.chip))];
  const chip = chips.find((chip) => chip === chosenChip) ?? chips[0];
  const measures = new Set(["Kernel time", ...(row.has_lines ? ["Busy time"] : []), name]);
  const riscs = new Set([...(all?.riscs.map(({ risc }) => risc) ?? []), ...(risc ? [risc] : [])]);
  return (
    <>
      <Toolbar>
        <Select
          label="Figure"
          value={name}
          choices={[...measures]}
          onChange={(name) => setParams({ ...NO_SELECTION, busy: name === "Busy time" && 1 })}
        />
        {!IS_FILE && (
          <Select
            label="RISC"
            value={risc}
            choices={[["", "Slowest RISC"], ...riscs]}
            onChange={setRisc}
          />
        )}
        {chips.length > 1 && (
          <Select
            label="Chip"
            value={String(chip)}
            choices={chips
              .toSorted((a, b) => a - b)
              .map((id) => [String(id), `Chip ${id}`] as const)}
            onChange={(chip) => setChip(Number(chip))}
          />
        )}
        <span className="quiet">
          {query.data && `Cycles; the median node has ${count(query.data.median)}. `}
          {measure.busy && "Busy is not waiting for another thread. "}
          {query.data?.complete === false && "Zones were dropped on some nodes. "}
          {query.data?.assumes_positions &&
            "It is not known which nodes are fused off, so they are placed as on a whole chip. "}
          {!!query.data?.omitted && `${plural(query.data.omitted, "faster node")} left out. `}
          Select a line or zone to map it.
        </span>
      </Toolbar>
      <Loaded query={query} what="the nodes">
        {(map) => (
          <div className={styles.nodes}>
            <HeatMap map={map} chip={chip} labelled />
            <DataTable
              label="Nodes"
              columns={columnsOf(map, chips.length > 1, !measure.busy)}
              rows={localRows(map.nodes)}
              empty="No node left a zone in this launch."
            />
          </div>
        )}
      </Loaded>
    </>
  );
}

function columnsOf(map: NodeMap, namesChip: boolean, isSum: boolean): Column<NodeFigure>[] {
  const figure = (cycles?: number | null) =>
    atLeast(count(cycles), map.complete || !isSum || cycles == null);
  return [
    {
      title: "Node, slowest first",
      width: namesChip ? 190 : 140,
      grow: 1,
      cell: (node) => nameOf(node) + (namesChip ? ` of chip ${node.place.chip}` : ""),
    },
    ...map.riscs.map(({ risc }, at) => ({
      title: risc,
      width: 88,
      numeric: true,
      cell: ({ by_risc, cycles }: NodeFigure) => (
        <span className={by_risc[at] === cycles ? undefined : "quiet"}>{figure(by_risc[at])}</span>
      ),
    })),
  ];
}

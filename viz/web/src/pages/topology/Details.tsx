/** The panel at the right, about the cluster, a chip or a connection. */

import type { ReactNode } from "react";

import type { ClusterView, Connection, Harvesting, Topology } from "../../api/generated/topology";
import { hex, plural, UNKNOWN } from "../../format";
import { FloorPlan } from "../../ui/FloorPlan";
import { Facts, Section } from "../../ui/layout";
import styles from "./Diagram.module.css";
import { chipName, select, tally } from "./selection";

function Jump({
  to,
  children,
}: {
  to: { chip?: number; link?: number };
  children: ReactNode;
}): ReactNode {
  return (
    <button className={`plain ${styles.jump}`} onClick={() => select(to)}>
      {children}
    </button>
  );
}

function Table({ titles, rows }: { titles: string[]; rows: ReactNode[][] }): ReactNode {
  return (
    <table>
      <thead>
        <tr>
          {titles.map((title, at) => (
            <th key={at}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((cells, index) => (
          <tr key={index}>
            {cells.map((cell, at) => (
              <td key={at}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function ClusterDetails({ topology }: { topology: Topology }): ReactNode {
  const { hosts, boards, chips, connections } = topology;
  return hosts.map((host, at) => {
    const own = [...chips.entries()].filter(([, chip]) => chip.host === at);
    const linksOf = (chip: number) =>
      connections.reduce(
        (sum, { chips, links }) => sum + (chips.includes(chip) ? links.length : 0),
        0,
      );
    return (
      <Section key={at} title={`Host ${host.rank}`} note={host.file}>
        <Facts
          of={[["Boards", tally(boards.flatMap((b) => (b.host === at ? b.kind : []))) || null]]}
        />
        <Table
          titles={["Chip", "Board", "Tensix", "Links"]}
          rows={own.map(([position, chip]) => [
            <Jump key={position} to={{ chip: position }}>
              Chip {chip.id}
            </Jump>,
            chip.board_type ?? UNKNOWN,
            chip.harvesting?.tensix_nodes?.join(" of ") ?? UNKNOWN,
            linksOf(position) + chip.outside_links.length,
          ])}
        />
      </Section>
    );
  });
}

export function ChipDetails({ view, at }: { view: ClusterView; at: number }): ReactNode {
  const { topology, floor_plans } = view;
  const chip = topology.chips[at];
  if (!chip) return null;
  const [host, board] = [topology.hosts[chip.host], topology.boards[chip.board ?? -1]];
  const [x, y, rack, shelf] = chip.location ?? [];
  const device = chip.device === null ? "" : `, device ${chip.device}`;
  const peers = [...topology.connections.entries()].flatMap(([link, { chips, links }]) => {
    const [near, far] = chips[0] === at ? ([0, 1] as const) : ([1, 0] as const);
    if (chips[near] !== at) return [];
    const ends = (end: 0 | 1) => links.map(({ channels }) => channels[end]).join(", ");
    const peer = chipName(topology, topology.chips[chips[far]]);
    return [
      [
        <Jump key="link" to={{ link }}>
          {ends(near)}
        </Jump>,
        <Jump key="chip" to={{ chip: chips[far] }}>
          {peer}
        </Jump>,
        ends(far),
      ],
    ];
  });
  const outside = chip.outside_links.map(({ channels, unique_id }) => [
    channels[0],
    `Elsewhere: ${unique_id}`,
    channels[1],
  ]);
  const plan = Object.entries(floor_plans).find(([arch]) => arch === chip.arch)?.[1];
  return (
    <>
      <Section title={chipName(topology, chip)}>
        <Facts
          of={[
            ["Architecture", chip.arch ?? UNKNOWN],
            ["Board", [chip.board_type, board?.id].filter(Boolean).join(", ") || null],
            ["Place on board", chip.asic_location],
            ["Unique id", chip.unique_id],
            [
              "Reached",
              chip.has_mmio ? `over ${host?.interface ?? "PCIe"}${device}` : "through another chip",
            ],
            ["PCI address", chip.pci_address],
            ["Bus", chip.bus_id !== null && hex(chip.bus_id)],
            ["Mesh", chip.mesh && `row ${chip.mesh[0]}, column ${chip.mesh[1]}`],
            ["Coordinates", chip.location && `x ${x}, y ${y}, rack ${rack}, shelf ${shelf}`],
          ]}
        />
      </Section>
      <Section title="Ethernet">
        {peers.length + outside.length ? (
          <Table titles={["Channels", "To", "There"]} rows={[...peers, ...outside]} />
        ) : (
          <p className="quiet">It has no link.</p>
        )}
      </Section>
      <Section title="Harvesting" note="what is fused off">
        {chip.harvesting ? (
          <Harvested harvesting={chip.harvesting} plan={plan} />
        ) : (
          <p className="quiet">The descriptor does not say.</p>
        )}
      </Section>
    </>
  );
}

function Harvested(props: {
  harvesting: Harvesting;
  plan?: ClusterView["floor_plans"][string];
}): ReactNode {
  const { harvesting, plan } = props;
  const { tensix, rows, columns, tensix_nodes: nodes, noc_translation: translates } = harvesting;
  const list = (noun: string, items: number[] | null) =>
    items?.length ? `${noun}${items.length > 1 ? "s" : ""} ${items.join(", ")}` : null;
  const lines = list("NoC row", rows) ?? list("NoC column", columns) ?? "none";
  const painted = (plan ?? []).flatMap(([{ x, y }, { kind }]) => {
    if (kind !== "tensix") return [];
    const isOff = rows.includes(y) || columns.includes(x);
    const fill = isOff ? "var(--bad-soft)" : "var(--good-soft)";
    return [
      {
        x,
        y,
        fill,
        title: `(${x},${y}) Tensix${isOff ? ", harvested" : ""}`,
        text: isOff ? "×" : "",
      },
    ];
  });
  return (
    <>
      <Facts
        of={[
          ["Tensix", nodes ? lines : tensix && (list("mask bit", tensix) ?? "none")],
          ["Nodes left", nodes?.join(" of ")],
          ["DRAM", list("bank", harvesting.dram)],
          ["Ethernet", list("core", harvesting.ethernet)],
          ["PCIe", list("core", harvesting.pcie)],
          ["L2CPU", list("core", harvesting.l2cpu)],
          ["NoC translation", translates !== null && (translates ? "on" : "off")],
        ]}
      />
      {plan && nodes && (
        <FloorPlan
          label="Floor plan"
          className={styles.plan}
          plan={plan}
          painted={painted}
          labelled
        />
      )}
    </>
  );
}

export function ConnectionDetails(props: {
  topology: Topology;
  connection: Connection;
}): ReactNode {
  const { topology, connection } = props;
  const [a, b] = connection.chips.map((at) => topology.chips[at]);
  const isOnBoard = a?.board != null && a.board === b?.board;
  const where =
    a?.host !== b?.host ? "between two hosts" : isOnBoard ? "on one board" : "within one host";
  const hasRouting = connection.links.some(({ routing }) => routing !== null);
  const routes = (routing: boolean | null) => (routing === null ? UNKNOWN : routing ? "on" : "off");
  return (
    <Section title="Connection" note={`${plural(connection.links.length, "link")} ${where}`}>
      <Table
        titles={[chipName(topology, a), chipName(topology, b), ...(hasRouting ? ["Routing"] : [])]}
        rows={connection.links.map(({ channels, routing }) => [
          ...channels.map((channel) => `channel ${channel}`),
          ...(hasRouting ? [routes(routing)] : []),
        ])}
      />
      {connection.chips.map((chip, end) => (
        <p key={end}>
          <Jump to={{ chip }}>Show {chipName(topology, topology.chips[chip]).toLowerCase()}</Jump>
        </p>
      ))}
    </Section>
  );
}

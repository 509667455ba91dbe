import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Basis, ClusterView, ListedCluster, Topology } from "../../api/generated/topology";
import { count, plural } from "../../format";
import { setParams, useChoice, useNumber, useText } from "../../state/address";
import { useKeys } from "../../state/keys";
import { series } from "../../state/theme";
import { Segments, Select } from "../../ui/controls";
import { Page } from "../../ui/layout";
import { Legend } from "../../ui/marks";
import { Empty, Loaded, Warnings } from "../../ui/states";
import { ChipDetails, ClusterDetails, ConnectionDetails } from "./Details";
import { Diagram } from "./Diagram";
import styles from "./Diagram.module.css";
import { select } from "./selection";

const PLACED_BY: Record<Basis, string> = {
  mesh: "by tt-metal's mesh coordinates",
  descriptor: "by the descriptor's coordinates",
  links: "in a grid inferred from their links",
  order: "in no physical order",
};
const HOSTS_IN_LEGEND = 8;

export default function TopologyPage(): ReactNode {
  const [cluster] = useText("cluster");
  const clusters = useApi("topology/clusters").data ?? [];
  const query = useApi("topology/cluster", { cluster });
  const name = cluster || (clusters[0]?.name ?? "");
  const choice = clusters.some((listed) => listed.name !== name) && (
    <Select
      label="Cluster"
      value={name}
      choices={[
        ...(clusters.some((listed) => listed.name === name) ? [] : [name]),
        ...clusters.map((listed) => [listed.name, describe(listed)] as const),
      ]}
      onChange={(cluster) => setParams({ cluster, chip: null, link: null }, { push: true })}
    />
  );
  return <Cluster name={name} query={query} choice={choice} />;
}

function describe({ name, hosts, chips }: ListedCluster): string {
  if (chips === null) return `${name} (unreadable)`;
  return `${name} (${plural(chips, "chip")}${hosts && hosts > 1 ? `, ${hosts} hosts` : ""})`;
}

interface Props {
  name: string;
  query: { data: ClusterView | undefined; error: Error | null };
  choice: ReactNode;
}

function Cluster({ name, query, choice }: Props): ReactNode {
  const [kind, setKind] = useChoice("layout", ["mesh", "condensed"]);
  const [[chipAt], [linkAt]] = [useNumber("chip"), useNumber("link")];
  const view = query.data?.topology.chips.length ? query.data : undefined;
  const topology = view?.topology;
  const [chip, connection] = [topology?.chips[chipAt ?? -1], topology?.connections[linkAt ?? -1]];
  const chips = topology?.chips.length ?? 1;
  const step = (by: number) => () =>
    select({ chip: ((chipAt ?? (by > 0 ? -1 : 0)) + by + chips) % chips }, { push: false });
  useKeys({ j: step(1), k: step(-1), Escape: () => select({}) });
  const bases = [...new Set(topology?.[kind].blocks.map(({ basis }) => PLACED_BY[basis]))];
  return (
    <Page
      fill
      answer={topology && <Answer topology={topology} />}
      tools={
        <>
          {choice && <span className={styles.choice}>{choice}</span>}
          {topology && chips > 1 && (
            <>
              <Segments
                label="Layout"
                value={kind}
                choices={[
                  ["mesh", "Mesh"],
                  ["condensed", "Condensed"],
                ]}
                onChange={setKind}
              />
              <span className="quiet">
                Chips lie {kind === "mesh" ? bases.join(", or ") : "by host and board"}.
              </span>
            </>
          )}
        </>
      }
      aside={
        view &&
        topology &&
        (chip || chips === 1 ? (
          <ChipDetails view={view} at={chip ? (chipAt ?? 0) : 0} />
        ) : connection ? (
          <ConnectionDetails topology={topology} connection={connection} />
        ) : (
          <ClusterDetails topology={topology} />
        ))
      }
    >
      <Loaded query={query} what="the cluster descriptor">
        {({ topology }) =>
          topology.chips.length ? (
            <>
              <Warnings of={topology.warnings} />
              <Diagram
                key={`${name} ${kind}`}
                topology={topology}
                layout={topology[kind]}
                chip={chip ? chipAt : null}
                link={connection ? linkAt : null}
              />
              <Key topology={topology} />
            </>
          ) : (
            <Empty>
              {topology.hosts[0]?.file} lists no chips, as when TT-NN runs without a card.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Answer({ topology }: { topology: Topology }): ReactNode {
  const { chips, boards, hosts, links, outside_links, islands } = topology;
  const archs = [...new Set(chips.map(({ arch }) => arch).filter(Boolean))].join(" and ");
  return (
    <>
      <strong>{plural(chips.length, `${archs} chip`.trim())}</strong>
      {boards.length > 0 && ` on ${plural(boards.length, "board")}`}
      {` in ${plural(hosts.length, "host")}, with `}
      <strong>{links ? plural(links, "Ethernet link") : "no Ethernet link"}</strong>
      {chips.length > 1 && " between them"}
      {outside_links > 0 && ` and ${count(outside_links)} to chips elsewhere`}.
      {islands > 1 && <span className="warn"> They form {islands} groups that no link joins.</span>}
    </>
  );
}

function Key({ topology: { hosts } }: { topology: Topology }): ReactNode {
  const named = hosts.length > 1 && hosts.length <= HOSTS_IN_LEGEND ? hosts : [];
  return (
    <Legend
      of={[
        ...named.map(({ rank }, at) => [series(at), `host ${rank}`] as const),
        ["hover", "board"],
        ["quiet", "links, thicker where there are more"],
        ...(hosts.length > 1 ? [["warn", "links between hosts"] as const] : []),
      ]}
    />
  );
}

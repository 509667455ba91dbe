/** The lists beside the grid, for the step or stretch that it shows. */

import { memo } from "react";
import type { ReactNode } from "react";

import type { ChosenTraffic, TimelineSummary } from "../../../api/generated/npe";
import { useChoice } from "../../../state/address";
import { Segments } from "../../../ui/controls";
import { Spacer, Toolbar } from "../../../ui/layout";
import type { View } from "../filters";
import styles from "../npe.module.css";
import { Details } from "./Details";
import { HotLinks } from "./HotLinks";
import { Transfers } from "./Transfers";
import { Zones } from "./Zones";

export interface PanelProps {
  summary: TimelineSummary;
  traffic: ChosenTraffic | undefined;
  /** This has the steps to list. */
  scope: View;
  /** Names those steps. */
  when: string;
  selected: number | null;
  onHover: (transfer: number | null) => void;
  onSeek: (step: number) => void;
}

export const Panel = memo(function Panel(props: PanelProps): ReactNode {
  const [tab, setTab] = useChoice("tab", ["links", "transfers", "zones", "summary"]);
  const Content = { links: HotLinks, transfers: Transfers, zones: Zones, summary: Details }[tab];
  return (
    <section aria-label="Lists" className={styles.panel}>
      <Toolbar>
        <Segments
          label="List"
          value={tab}
          choices={[
            ["links", "Hot links"],
            ["transfers", "Transfers"],
            ["zones", "Zones"],
            ["summary", "Summary"],
          ]}
          onChange={setTab}
        />
        <Spacer />
        {tab !== "summary" && <span className="quiet">{props.when}</span>}
      </Toolbar>
      <Content {...props} />
    </section>
  );
});

import { useRef } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Outline, ShownZone } from "../../api/generated/timeline";
import { count, plural } from "../../format";
import { goTo, useFlag } from "../../state/address";
import { useKeys } from "../../state/keys";
import { useRange } from "../../state/shared";
import { Page } from "../../ui/layout";
import { Badge, Message, OriginBadge } from "../../ui/marks";
import type { Span } from "../../ui/plane/axis";
import { useFocusedPlane } from "../../ui/plane/focus";
import { Empty, Loaded, Warnings } from "../../ui/states";
import { useSize } from "../../ui/useSize";
import { Controls } from "./Controls";
import { CriticalPath } from "./CriticalPath";
import { Lanes } from "./Lanes";
import { useLaunchInView } from "./Launches";
import { headOf } from "./scene";
import { duration } from "./time";
import styles from "./Timeline.module.css";
import { useView } from "./view";
import type { View } from "./view";
import { kernelParams, ZoneStrip } from "./ZoneStrip";

export default function TimelinePage(): ReactNode {
  const [idle] = useFlag("idle");
  const query = useApi("timeline/outline", { ...useRange(), idle }, { keepPrevious: true });
  return (
    <Loaded query={query} what="the zones">
      {(outline) =>
        outline.bounds ? (
          <Timeline outline={outline} bounds={outline.bounds} />
        ) : (
          <Empty>
            {outline.all_launches > outline.without_zones
              ? `None of the ${count(outline.all_launches)} launches in these logs belongs to this range of operations.`
              : outline.warnings.map(({ message }) => (
                  <p key={message}>
                    <Message text={message} />
                  </p>
                ))}
          </Empty>
        )
      }
    </Loaded>
  );
}

function Timeline({ outline, bounds }: { outline: Outline; bounds: Span }): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(holder);
  useFocusedPlane(holder);
  const view = useView(outline, bounds, Math.max(1, height - headOf(outline)));
  const inView = useLaunchInView(view);
  const described = inView.launch ?? outline.longest;
  const open = (zone: ShownZone) =>
    zone.zone.label.line === null
      ? view.showZone(zone, true)
      : goTo("/kernel", kernelParams(zone, outline));
  const selected = view.selected.data;
  useKeys({
    o: selected && (() => open(selected)),
    z: selected && (() => view.showZone(selected, true)),
  });
  return (
    <Page
      fill
      answer={
        <>
          <Answer outline={outline} view={view} />
          {(outline.has_critical_path || outline.nodes > 1) && described && (
            <CriticalPath outline={outline} view={view} launch={described} />
          )}
        </>
      }
      tools={<Controls outline={outline} view={view} inView={inView} />}
    >
      <Warnings of={outline.warnings} />
      <div ref={holder} className={styles.lanes}>
        <Lanes outline={outline} view={view} width={width} onOpen={open} />
      </div>
      <ZoneStrip outline={outline} view={view} />
    </Page>
  );
}

function Answer({ outline, view }: { outline: Outline; view: View }): ReactNode {
  const { launches, all_launches, without_zones, longest, clock_mhz: clock } = outline;
  const [{ first, last }, [isTrueToScale]] = [useRange(), useFlag("idle")];
  const [gaps, idle] = outline.idle;
  return (
    <>
      <strong>{plural(outline.zones, "zone")}</strong> on {plural(outline.nodes, "node")}
      {outline.chips > 1 && ` of ${outline.chips} chips`}, in {count(all_launches)}{" "}
      {all_launches === 1 ? "launch" : "launches"}
      {without_zones > 0 && `, ${count(without_zones)} of them without zones`}
      {launches < all_launches - without_zones && ` (${count(launches)} in this range)`}.{" "}
      {longest && (
        <>
          {launches > 1 && "The longest, "}
          <button className="link" onClick={() => view.showLaunch(longest)}>
            {longest.name}
          </button>
          {launches > 1 && ","} spans{" "}
          <strong title="From its first marker on any node to its last, with firmware zones">
            {duration(longest.cycles, clock)}
          </strong>
          .{" "}
        </>
      )}
      <span className="quiet">
        {gaps > 0 &&
          `No zones for ${duration(idle, clock)}, in ${plural(gaps, "gap")}${isTrueToScale ? "" : " drawn narrow"}. `}
        {(first ?? last) !== null &&
          !outline.linked &&
          "The range does not apply: no launch is linked to an operation. "}
      </span>
      <OriginBadge origin={outline.origin} />
      {outline.cut_tracks > 0 && (
        <Badge tone="bad" title="Their kernels ran on after the last zone that was kept">
          cut short on {plural(outline.cut_tracks, "RISC")}
        </Badge>
      )}
    </>
  );
}

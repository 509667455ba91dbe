/** An open timeline: its filters, chip grid, side panel and strip of time. */

import { useMemo, useState } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { TimelineSummary } from "../../api/generated/npe";
import { useFlag, useParams } from "../../state/address";
import { useAxis, useSettled } from "../../ui/plane/axis";
import { Problem } from "../../ui/states";
import { FilterBar } from "./FilterBar";
import { useFilters, useTraffic, wholeIn } from "./filters";
import type { View } from "./filters";
import { ChipGrid } from "./grid/ChipGrid";
import styles from "./npe.module.css";
import { Panel } from "./panel/Panel";
import { useFrame, usePlayhead, useTrailing } from "./playback";
import { Strip } from "./strip/Strip";
import { Transport } from "./strip/Transport";

const LISTS = ["npe/survey", "npe/transfers", "npe/zones", "npe/routes"] as const;

interface Props {
  timeline: View;
  summary: TimelineSummary;
}

export function Explorer({ timeline, summary }: Props): ReactNode {
  const filters = useFilters();
  const traffic = useTraffic(timeline);
  const playhead = usePlayhead(summary.steps);
  const { step } = playhead;
  const axis = useAxis("steps", [0, summary.steps], Math.min(4, summary.steps));
  const [left, right] = useSettled(axis.view, 120);
  const [from, to] = [Math.floor(left), Math.ceil(right)];
  const view = useMemo(() => ({ ...timeline, ...filters }), [timeline, filters]);
  const inView = useMemo(() => ({ ...view, from, to }), [view, from, to]);

  // The grid keeps up with every step, and the lists with as many as can be read.
  const listed = useTrailing(step, LISTS);
  const scope = useMemo(
    () => (listed === null ? inView : { ...view, from: listed, to: listed + 1 }),
    [inView, view, listed],
  );
  const stepFrame = useFrame(view, summary, step);
  const survey = useApi("npe/survey", inView, { enabled: step === null, keepPrevious: true });
  const frame = stepFrame.data ?? survey.data?.frame;
  const isWhole = from === 0 && to === summary.steps;
  const stretch = isWhole ? "Whole run" : "In view";

  const selected = wholeIn(useParams(), "transfer");
  const [hovered, setHovered] = useState<number | null>(null);
  const transfer = hovered ?? selected;
  const traced = useApi("npe/transfer", { ...timeline, transfer }, { enabled: transfer !== null });
  const [showsRoutes] = useFlag("routes");
  const routes = useApi("npe/routes", scope, { enabled: showsRoutes, keepPrevious: true });
  const error = stepFrame.error ?? survey.error ?? routes.error;

  return (
    <>
      <FilterBar
        summary={summary}
        filters={filters}
        routes={showsRoutes ? routes.data : undefined}
      />
      {error && <Problem error={error} />}
      <div className={styles.middle}>
        <ChipGrid
          floor={summary.floor}
          filters={filters}
          frame={frame}
          isMean={!stepFrame.data}
          transfer={traced.data}
          routes={showsRoutes ? routes.data?.routes : undefined}
        />
        <Panel
          summary={summary}
          traffic={traffic}
          scope={scope}
          when={listed === null ? stretch : `Step ${listed}`}
          selected={selected}
          onHover={setHovered}
          onSeek={playhead.seek}
        />
      </div>
      <Transport
        summary={summary}
        traffic={traffic}
        playhead={playhead}
        stretch={stretch}
        frame={frame}
        isStep={!!stepFrame.data}
      />
      <Strip summary={summary} view={inView} axis={axis} step={step} onSeek={playhead.seek} />
    </>
  );
}

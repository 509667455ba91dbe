import { memo, useMemo } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { MapOutline, Ranked } from "../../api/generated/buffers";
import { useChoice, useFlag, useNumber } from "../../state/address";
import { useShowing } from "../../state/carried";
import { useFollowing, useRange } from "../../state/shared";
import { Page } from "../../ui/layout";
import { MEMORY_NAMES } from "../../ui/lifetime/words";
import { Empty, Loaded, Warnings } from "../../ui/states";
import { BufferTable } from "./BufferTable";
import { Controls } from "./Controls";
import { Headline } from "./Headline";
import { FollowedBuffer, TopList } from "./Picked";
import { PressurePanel } from "./PressurePanel";
import { RunMap } from "./RunMap";
import { useView } from "./view";
import type { MapName } from "./view";
import { useZoom } from "./zoom";

const NONE: Ranked[] = [];

// The page is rendered for every frame of a zoom, which changes none of these.
const Still = {
  Headline: memo(Headline),
  Controls: memo(Controls),
  PressurePanel: memo(PressurePanel),
  BufferTable: memo(BufferTable),
};

export default function BuffersPage(): ReactNode {
  const [memory] = useChoice("memory", ["", "l1", "dram", "l1_small", "trace"]);
  const [[device], [op], [to_scale]] = [useNumber("device"), useNumber("op"), useFlag("whole")];
  const { tensor, buffer } = useFollowing();
  const query = { ...useRange(), memory: memory || null, device, to_scale, tensor, buffer, op };
  return (
    <Loaded query={useApi("buffers/outline", query, { keepPrevious: true })} what="the buffers">
      {(outline) => <Buffers outline={outline} />}
    </Loaded>
  );
}

function Buffers({ outline }: { outline: MapOutline }): ReactNode {
  const { memory, device, first, last, to_scale } = outline;
  // From the answer and not the address, so that the parts never show two maps at once.
  const name: MapName = useMemo(
    () => ({ memory, device, first, last, to_scale }),
    [memory, device, first, last, to_scale],
  );
  useShowing({ memory, device });
  const view = useView();
  const zoom = useZoom(outline);
  const ranking = { ...name, by: view.top || "largest", count: view.topCount } as const;
  const top = useApi("buffers/top", ranking, { enabled: view.top !== "" });
  const ranked = (view.top && top.data) || NONE;
  const hasContent = outline.peak !== null && outline.bands.length > 0;
  const aside = hasContent && (
    <>
      <FollowedBuffer outline={outline} zoom={zoom} decimal={view.decimal} />
      {view.top && <TopList by={view.top} query={top} zoom={zoom} />}
      <Still.PressurePanel name={name} outline={outline} />
    </>
  );
  return (
    <Page
      fill
      answer={<Still.Headline outline={outline} />}
      tools={<Still.Controls outline={outline} view={view} />}
      aside={aside}
    >
      <Warnings of={outline.warnings} />
      {!hasContent && <Empty>{whyEmpty(outline)}</Empty>}
      {hasContent && view.panes !== "table" && (
        <RunMap key={JSON.stringify(name)} {...{ name, outline, view, zoom }} top={ranked} />
      )}
      {hasContent && view.panes !== "map" && <Still.BufferTable {...{ name, outline, view }} />}
    </Page>
  );
}

function whyEmpty({ run_operations, operations, memory, peak }: MapOutline): string {
  if (run_operations === 0) return "The report has no operations.";
  if (operations === 0) return "No operation lies in this range. Widen it above.";
  if (peak === null && (memory === "l1" || memory === "dram")) {
    return "The report has neither a list of buffers nor a captured graph with allocations.";
  }
  const where = operations < run_operations ? "in this range" : "in this run";
  return `The report lists no buffer in ${MEMORY_NAMES[memory]} ${where}.`;
}

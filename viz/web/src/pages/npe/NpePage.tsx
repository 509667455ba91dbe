import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { ReactNode } from "react";

import { queryOptions, useApi, useSelectionParams } from "../../api/client";
import type { SourceChoice, SourceRow } from "../../api/generated/npe";
import { bytes } from "../../format";
import { useParams } from "../../state/address";
import { useShowing } from "../../state/carried";
import { launchInWords, useNamedLaunch } from "../../state/launch";
import { useRange } from "../../state/shared";
import { Page } from "../../ui/layout";
import { Empty, Loaded, Problem, Warnings } from "../../ui/states";
import { Explorer } from "./Explorer";
import type { View } from "./filters";
import { Headline } from "./Headline";
import { Picker } from "./Picker";

const ARCHS = ["wormhole", "blackhole"] as const;

export default function NpePage(): ReactNode {
  const [file, named] = [useParams().get("file"), useNamedLaunch()];
  const query = useApi("npe/choice", { ...useRange(), file, ...named }, { keepPrevious: true });
  useShowing(file || launchInWords(named) ? { launch: query.data?.chosen?.launch } : {});
  return (
    <Loaded query={query} what="the list of traces and timelines">
      {(choice) =>
        choice.chosen ? (
          <Chosen key={choice.chosen.file} choice={choice} source={choice.chosen} />
        ) : (
          <Page answer={<Picker choice={choice} />}>
            <Warnings of={choice.warnings} />
            <Empty>{whyNone(choice, file, launchInWords(named))}</Empty>
          </Page>
        )
      }
    </Loaded>
  );
}

function whyNone(choice: SourceChoice, file: string | null, launch: string | null): string {
  if (choice.total === 0) return "The manifest lists no timeline, and none lies beside it.";
  if (file) return `This report has no trace or timeline named ${file}. Choose another.`;
  return launch === null
    ? "No operation in this range has a NoC trace or timeline. Widen the range."
    : `No NoC trace or timeline was recorded for the ${launch}. Choose another.`;
}

function Chosen({ choice, source }: { choice: SourceChoice; source: SourceRow }): ReactNode {
  const named = useParams().get("arch");
  const arch = ARCHS.find((arch) => arch === named && source.kind === "trace");
  const timeline = useMemo(() => ({ file: source.file, arch }), [source.file, arch]);
  const { data: summary, error } = useApi("npe/summary", timeline, { enabled: !source.problem });
  const problem = source.problem ? new Error(`\`${source.file}\` ${source.problem}`) : error;
  return (
    <Page
      fill
      answer={
        <>
          <Picker choice={choice} model={summary?.model} />
          {summary && <Headline timeline={timeline} source={source} summary={summary} />}
        </>
      }
    >
      <Warnings of={[...(summary?.warnings ?? []), ...choice.warnings]} />
      {problem ? (
        <Problem error={problem} />
      ) : summary ? (
        <Explorer timeline={timeline} summary={summary} />
      ) : source.kind === "trace" ? (
        <Empty>
          <p role="status">Replaying {bytes(source.bytes)} of trace on the NoC model…</p>
        </Empty>
      ) : (
        <Reading timeline={timeline} size={source.bytes} />
      )}
    </Page>
  );
}

function Reading({ timeline, size }: { timeline: View; size: number | null }): ReactNode {
  const options = queryOptions("npe/progress", { ...useSelectionParams(), file: timeline.file });
  const { data } = useQuery({ ...options, refetchInterval: 250, gcTime: 0 });
  // The counts go on from any earlier reading of the file.
  const done = data?.total && size ? Math.max(0, size - (data.total - data.done)) : undefined;
  return (
    <Empty>
      <p role="status">
        Reading the timeline: {bytes(done ?? 0)} of {bytes(size)}…
      </p>
      <progress aria-label="Read so far" max={size ?? 1} value={done} />
    </Empty>
  );
}

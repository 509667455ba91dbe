import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Candidate, TunerResult } from "../../api/generated/tuner";
import { setParams, useChoice, useNumber, useText } from "../../state/address";
import { candidateId } from "../../state/shared";
import { Segments, Select } from "../../ui/controls";
import { Page, Spacer } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Empty, Loaded, Warnings } from "../../ui/states";
import { AllLines, Comparison } from "../kernel/Comparison";
import { Answer } from "./Answer";
import { CandidateChart, ChartChoice } from "./CandidateChart";
import { compare, speedupOf, titleOf, usePair } from "./candidates";
import { CandidateTable } from "./CandidateTable";

const VIEWS = [
  ["candidates", "Candidates"],
  ["compare", "Compare"],
] as const;

export default function TunerPage(): ReactNode {
  return (
    <Loaded query={useApi("tuner/result")} what="the tuner's result">
      {(result) => <Tuner {...result} />}
    </Loaded>
  );
}

function Tuner(result: TunerResult): ReactNode {
  const { tuning, ranking } = result;
  const [view] = useChoice("view", ["candidates", "compare"]);
  const withLogs = ranking.filter((candidate) => candidate.has_logs);
  const isComparing = view === "compare";
  const doubts = tuning.best.warnings.map((warning) => `The best has a warning: ${warning}`);
  const tools = (
    <>
      <Segments
        label="View"
        value={view}
        choices={VIEWS}
        onChange={(view) => setParams({ view }, { push: true })}
      />
      {isComparing ? (
        withLogs.length > 1 && <PairTools {...result} choices={withLogs} />
      ) : (
        <ChartChoice tuning={tuning} />
      )}
    </>
  );
  return (
    <Page fill answer={<Answer tuning={tuning} />} tools={tools}>
      <Warnings of={[...tuning.notes, ...doubts].map((message) => ({ message }))} />
      {!isComparing ? (
        <>
          <CandidateChart {...result} />
          <CandidateTable {...result} />
        </>
      ) : withLogs.length > 1 ? (
        <Pair {...result} />
      ) : (
        <Empty>
          Comparing needs the logs of two candidates. They are in the folder <code>candidates</code>{" "}
          beside <code>tuning.json</code>, so open or upload the folder that holds both.
        </Empty>
      )}
    </Page>
  );
}

function PairTools(props: TunerResult & { choices: Candidate[] }): ReactNode {
  const { tuning, ranking, choices } = props;
  const [[before, after], [report]] = [usePair(tuning, ranking), useText("report")];
  const names = new Map([before, after].map((id) => [String(id), `#${id}`]));
  for (const candidate of choices) {
    const figure = candidate.rejected ? "rejected" : speedupOf(candidate);
    names.delete(String(candidate.id));
    names.set(String(candidate.id), `${titleOf(candidate, tuning)}, ${figure}`);
  }
  return (
    <>
      <span className="quiet">Before</span>
      <Select
        label="Candidate before"
        value={String(before)}
        choices={[...names]}
        onChange={(id) => compare(Number(id), after)}
      />
      <span className="quiet">After</span>
      <Select
        label="Candidate after"
        value={String(after)}
        choices={[...names]}
        onChange={(id) => compare(before, Number(id))}
      />
      <button onClick={() => compare(after, before)}>Swap sides</button>
      <AllLines />
      <Spacer />
      {[...new Set([before, after])].map((id) => (
        <PageLink key={id} to="/kernel" params={{ report: candidateId(report, id) }}>
          Open #{id}
        </PageLink>
      ))}
    </>
  );
}

function Pair({ tuning, ranking }: TunerResult): ReactNode {
  const [[before, after], [launch, setLaunch]] = [usePair(tuning, ranking), useNumber("of_launch")];
  return (
    <Loaded query={useApi("tuner/compare", { before, after, launch })} what="both candidates">
      {(compared) => <Comparison of={compared} onLaunch={setLaunch} />}
    </Loaded>
  );
}

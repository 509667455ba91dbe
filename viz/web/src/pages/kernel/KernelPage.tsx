import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Chosen, LaunchRow, LaunchView } from "../../api/generated/kernel";
import { setParams, useChoice, useFlag } from "../../state/address";
import { useShowing } from "../../state/carried";
import { launchInWords, useNamedLaunch } from "../../state/launch";
import { useKeys } from "../../state/keys";
import { IS_FILE } from "../../state/root";
import { useFollowing, useRange } from "../../state/shared";
import { Checkbox, Segments } from "../../ui/controls";
import { Page, Spacer } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Badge } from "../../ui/marks";
import { Empty, Loading, Problem, Warnings } from "../../ui/states";
import { openLaunch, selectLaunch, useSelectedLine } from "./address";
import { Compare } from "./Compare";
import styles from "./Kernel.module.css";
import { LaunchList } from "./LaunchList";
import { Nodes, NodesAtAGlance } from "./Nodes";
import { Operations } from "./Operations";
import { KernelTimes, RiscSplits } from "./RiscSplits";
import { Source } from "./Source";
import { Summary } from "./Summary";
import { Tensors } from "./Tensors";
import { Verdict } from "./Verdict";
import { Signposts, Zones } from "./Zones";

const VIEWS = {
  source: "Source",
  tensors: "Tensors",
  signposts: "Signposts",
  zones: "Zones",
  nodes: "Nodes",
  summary: "Summary",
  compare: "Compare",
  operations: "Operations",
  launches: "Launches",
};
type View = keyof typeof VIEWS;

export default function KernelPage(): ReactNode {
  const named = useNamedLaunch();
  const query = useApi("kernel/launch", { ...named, ...useRange() }, { keepPrevious: true });
  useShowing(
    launchInWords(named) && !query.isPending
      ? { launch: query.data?.chosen?.row.launch ?? null }
      : {},
  );
  if (query.error) {
    return (
      <Page>
        <Problem error={query.error} />
        {launchInWords(named) && (
          <PageLink to="/kernel" params={{ launch: null }}>
            Show the costliest launch
          </PageLink>
        )}
      </Page>
    );
  }
  if (!query.data) return <Loading what="the device log" />;
  const { chosen, launches, warnings } = query.data;
  if (chosen) return <Launch run={query.data} chosen={chosen} />;
  return (
    <Page>
      <Warnings of={warnings} />
      <Empty>
        {launches ? "No operation in this range launched a kernel." : "These logs hold no launch."}
      </Empty>
    </Page>
  );
}

function Launch({ run, chosen }: { run: LaunchView; chosen: Chosen }): ReactNode {
  const { row, source, previous, next } = chosen;
  const has: Partial<Record<View, boolean>> = {
    source: source.listings.length > 0,
    tensors: row.has_lines || source.races.length > 0,
    signposts: row.has_signposts,
    operations: run.launches > 1 && (row.has_lines || row.name !== null || run.has_choice),
    launches: run.launches > 1,
    compare: !IS_FILE,
  };
  const views = (Object.keys(VIEWS) as View[]).filter((view) => has[view] ?? true);
  const selected = useSelectedLine(source.listings);
  const ofLaunch = row.has_lines ? "source" : row.has_signposts ? "signposts" : "zones";
  const usual = selected ? "source" : run.has_choice ? "operations" : ofLaunch;
  const [view] = useChoice<View>("view", [views.includes(usual) ? usual : "zones", ...views]);
  const [hidesCpp, setHidesCpp] = useFlag("nocpp");
  const hasCpp = view === "source" && source.listings.some(({ generated }) => generated !== null);
  const step = (to: number | null) =>
    to === null ? undefined : () => selectLaunch(to, { keepLine: true });
  useKeys({
    "[": step(previous),
    "]": step(next),
    c: hasCpp ? () => setHidesCpp(!hidesCpp) : undefined,
  });
  const own = source.warnings;
  // Races stand in the answer.
  const warnings = [
    ...own,
    ...run.warnings.filter(({ kind }) => own.every((w) => w.kind !== kind)),
  ].filter(({ kind }) => kind !== "race");
  const { launch } = row;
  return (
    <Page
      fill
      answer={
        <div className={styles.top}>
          <Verdict row={row} source={source} run={run} />
          {row.has_lines ? (
            <RiscSplits listings={source.listings} />
          ) : (
            <KernelTimes launch={launch} />
          )}
          <NodesAtAGlance launch={launch} selected={selected} />
        </div>
      }
      tools={
        <>
          <Segments
            label="View"
            value={view}
            choices={views.map((view) => [view, VIEWS[view]] as const)}
            onChange={(view) => setParams({ view, sort: null, down: null }, { push: true })}
          />
          {run.launches > 1 && (
            <span className={styles.stepper}>
              <button
                aria-label="Previous launch"
                disabled={previous === null}
                onClick={step(previous)}
              >
                ‹
              </button>
              <button aria-label="Next launch" disabled={next === null} onClick={step(next)}>
                ›
              </button>
              Launch {launch} <span className="quiet">of {run.launches}</span>
            </span>
          )}
          {hasCpp && <Checkbox label="C++" value={!hidesCpp} onChange={(on) => setHidesCpp(!on)} />}
          <RangeNote ignoredBecause={whyNoRange(run, view)} holds={chosen.in_range} />
          <Spacer />
          <Links row={row} />
        </>
      }
    >
      <Warnings of={warnings} />
      {view === "source" && (
        <Source
          launch={launch}
          source={source}
          selected={selected}
          showsCpp={hasCpp && !hidesCpp}
        />
      )}
      {view === "tensors" && <Tensors source={source} />}
      {view === "signposts" && <Signposts launch={launch} listings={source.listings} />}
      {view === "zones" && <Zones row={row} />}
      {view === "nodes" && <Nodes row={row} selected={selected} />}
      {view === "summary" && <Summary launch={launch} />}
      {!IS_FILE && view === "compare" && <Compare row={row} launches={run.launches} />}
      {view === "operations" && <Operations launch={launch} />}
      {view === "launches" && (
        <LaunchList hasChips={run.has_chips} selected={launch} onOpen={openLaunch} />
      )}
    </Page>
  );
}

function whyNoRange(run: LaunchView, view: View): string | null {
  if (!run.range_applies) return "Nothing joins these launches to the memory report's operations";
  return view === "compare" ? "Compare takes whole runs, or single launches" : null;
}

function RangeNote(props: { ignoredBecause: string | null; holds: boolean }): ReactNode {
  const { ignoredBecause, holds } = props;
  const { first, last } = useRange();
  if (first === null && last === null) return null;
  if (ignoredBecause) {
    return (
      <Badge tone="warn" title={ignoredBecause}>
        the range does not apply here
      </Badge>
    );
  }
  return !holds && <Badge tone="warn">outside the range</Badge>;
}

function Links({ row }: { row: LaunchRow }): ReactNode {
  const following = useFollowing();
  return (
    <>
      {row.nodes > 0 && (
        <PageLink to="/timeline" params={{ launch: row.launch }}>
          Timeline
        </PageLink>
      )}
      {row.has_trace && (
        <PageLink to="/npe" params={{ launch: row.launch }}>
          NoC traffic
        </PageLink>
      )}
      {row.row !== null && (
        <PageLink to="/performance" params={{ row: row.row }}>
          Ops row {row.row}
        </PageLink>
      )}
      {row.operation !== null && (
        <PageLink
          to={`/operations/${row.operation}`}
          className={following.isTouchedBy(row.operation) ? styles.followed : undefined}
        >
          Operation {row.operation}
        </PageLink>
      )}
    </>
  );
}

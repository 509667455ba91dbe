/** The line of controls above the timeline. */

import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent } from "react";
import type { ReactNode } from "react";

import { useApi, useSelectionParams } from "../../api/client";
import type { Outline, ShownLaunch, ZoneId } from "../../api/generated/timeline";
import { token } from "../../api/token";
import { count } from "../../format";
import { setParams, toSearch, useFlag, useNumber, useText } from "../../state/address";
import { launchInWords, useNamedLaunch } from "../../state/launch";
import { useKeys } from "../../state/keys";
import { ROOT } from "../../state/root";
import { useSelectedReports } from "../../state/shared";
import { Checkbox, Menu, SearchBox, Select } from "../../ui/controls";
import { Spacer } from "../../ui/layout";
import { openInPerfetto } from "./perfetto";
import { placeName } from "./rows";
import { duration } from "./time";
import styles from "./Timeline.module.css";
import { useFilters } from "./view";
import type { View } from "./view";

interface Props {
  outline: Outline;
  view: View;
}

export function Controls({ outline, view }: Props): ReactNode {
  const [[risc], [idle]] = [useText("risc"), useFlag("idle")];
  const riscs = new Set([...outline.tracks.map((track) => track.risc), risc].filter(Boolean));
  const nodes = view.rows.filter((row) => row.startsNode);
  const atTop = nodes.findLast((row) => row.top <= view.down.view[0] + 20) ?? nodes[0];
  return (
    <>
      <Search view={view} />
      <Launches outline={outline} view={view} />
      <Select<string>
        label="RISC"
        value={risc}
        choices={[["", "All RISCs"], ...riscs]}
        onChange={(risc) => setParams({ risc, rows: null })}
      />
      {nodes.length > 1 && (
        <Select
          label="Go to node"
          value={String(atTop?.index)}
          choices={nodes.map((row) => [`${row.index}`, placeName(row.track.place, outline.chips)])}
          onChange={(index) => view.scrollTo(nodes.find((row) => String(row.index) === index))}
        />
      )}
      {outline.idle[0] > 0 && (
        <Checkbox
          label="Gaps to scale"
          value={idle}
          onChange={(idle) => setParams({ idle: idle && 1, time: null, launch: null })}
        />
      )}
      <Spacer />
      <Export />
    </>
  );
}

function Search({ view }: { view: View }): ReactNode {
  const [[text, setText], filters] = [useText("search"), useFilters()];
  const enabled = Boolean(filters.search);
  const found = useApi("timeline/matches", filters, { enabled, keepPrevious: true }).data;
  const go = useMutation({
    // In turn, so that quick presses each count.
    scope: { id: "timeline/step" },
    mutationFn: async (to: ZoneId | { backwards: boolean }) => {
      const [lane, ordinal] = new URLSearchParams(location.search).get("zone")?.split(".") ?? [];
      const window = { from: Math.ceil(view.time.view[0]), to: Math.floor(view.time.view[1]) };
      const zone = await ("backwards" in to
        ? view.ask("timeline/step", { lane, ordinal, ...window, ...to })
        : view.ask("timeline/zone", { ...to }));
      if (zone) view.showZone(zone);
    },
  });
  const step = (backwards: boolean) => go.mutate({ backwards });
  useKeys({ n: () => step(false), N: () => step(true) });
  const longest = found?.longest;
  return (
    <span className={styles.group}>
      <SearchBox label="Find a zone or code" value={text} onChange={setText} onEnter={step} />
      {enabled && found && (
        <>
          <span role="status" className="quiet">
            {go.error?.message ??
              `${count(found.count)} ${found.count === 1 ? "match" : "matches"}`}
          </span>
          {longest && (
            <>
              <button aria-label="Previous match" title="Previous match" onClick={() => step(true)}>
                ‹
              </button>
              <button aria-label="Next match" title="Next match" onClick={() => step(false)}>
                ›
              </button>
              <button onClick={() => go.mutate(longest)}>Longest</button>
            </>
          )}
        </>
      )}
    </span>
  );
}

function Launches({ outline, view }: Props): ReactNode {
  const [named, [chip], [time], { idle }] = [
    useNamedLaunch(),
    useNumber("chip"),
    useText("time"),
    useFilters(),
  ];
  const wanted = launchInWords(named);
  const current = useApi("timeline/launch", { ...named, chip, idle }, { enabled: !!wanted }).data;
  // A link from another page names a launch, but not the time to show.
  const enter = useEffectEvent((launch: ShownLaunch) => time || view.showLaunch(launch, false));
  useEffect(() => {
    if (current) enter(current);
  }, [current]);

  const [first, last] = [outline.listed[0]?.position ?? 0, outline.last_position ?? 0];
  const go = useMutation({
    mutationFn: async (position: number) =>
      view.showLaunch(await view.ask("timeline/launch", { position })),
  });
  // The last step stands until the server has answered for the new address.
  const position = wanted ? (current?.position ?? go.variables ?? null) : null;
  const step = (by: number) =>
    go.mutate(Math.max(first, Math.min(last, (position ?? (by > 0 ? first - 1 : last + 1)) + by)));
  useKeys({ "[": () => step(-1), "]": () => step(1) });
  const listed = new Map(
    [...outline.listed, ...(current ? [current] : [])].map((l) => [l.position, l]),
  );
  const choices = [...listed.values()].map((launch) => {
    const chip = outline.chips > 1 ? ` · chip ${launch.chip}` : "";
    const time = duration(launch.cycles, outline.clock_mhz);
    return [`${launch.position}`, `${launch.launch}. ${launch.name}${chip} · ${time}`] as const;
  });
  return (
    <span className={styles.group}>
      {outline.launches > 1 && (
        <>
          <button aria-label="Previous launch" title="Previous launch" onClick={() => step(-1)}>
            ‹
          </button>
          <Select<string>
            label="Launch"
            value={String(position ?? "")}
            choices={[["", "All launches"], ...choices]}
            onChange={(to) => (to ? go.mutate(Number(to)) : view.showLaunch(null))}
          />
          <button aria-label="Next launch" title="Next launch" onClick={() => step(1)}>
            ›
          </button>
        </>
      )}
      {wanted && current === null && <span className="warn">These logs have no {wanted}.</span>}
      {go.error && <span className="bad">{go.error.message}</span>}
    </span>
  );
}

function Export(): ReactNode {
  const { report } = useSelectionParams();
  // A link can send no header.
  const search = toSearch({ report, token: token() });
  const title = useSelectedReports()
    .map((report) => report.name)
    .join(" + ");
  const handOver = useMutation({ mutationFn: (opening: Promise<void>) => opening });
  return (
    <>
      {handOver.error && (
        <span role="alert" className="bad">
          {handOver.error.message}
        </span>
      )}
      <button
        title="Loads ui.perfetto.dev. The trace stays in your browser"
        disabled={handOver.isPending}
        onClick={() => handOver.mutate(openInPerfetto(`/trace.pftrace${search}`, title))}
      >
        {handOver.isPending ? "Loading the trace…" : "Open in Perfetto"}
      </button>
      <Menu label="Save">
        <a download href={`${ROOT}/trace.json${search}`}>
          Chrome JSON
        </a>
        <a download href={`${ROOT}/trace.pftrace${search}`}>
          Perfetto protobuf
        </a>
      </Menu>
    </>
  );
}

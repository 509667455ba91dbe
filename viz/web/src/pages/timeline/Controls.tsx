/** The line of controls above the timeline. */

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { useApi, useSelectionParams } from "../../api/client";
import type { Outline, ZoneId } from "../../api/generated/timeline";
import { token } from "../../api/token";
import { count } from "../../format";
import { setParams, toSearch, useFlag, useText } from "../../state/address";
import { useKeys } from "../../state/keys";
import { ROOT } from "../../state/root";
import { useSelectedReports } from "../../state/shared";
import { Checkbox, Menu, SearchBox, Select } from "../../ui/controls";
import { Spacer } from "../../ui/layout";
import { Launches } from "./Launches";
import type { InView } from "./Launches";
import { openInPerfetto } from "./perfetto";
import { placeName } from "./rows";
import styles from "./Timeline.module.css";
import { useFilters } from "./view";
import type { View } from "./view";

interface Props {
  outline: Outline;
  view: View;
  inView: InView;
}

export function Controls({ outline, view, inView }: Props): ReactNode {
  const [[risc], [idle]] = [useText("risc"), useFlag("idle")];
  const riscs = new Set([...outline.tracks.map((track) => track.risc), risc].filter(Boolean));
  const nodes = view.rows.filter((row) => row.startsNode);
  const atTop = nodes.findLast((row) => row.top <= view.down.view[0] + 20) ?? nodes[0];
  return (
    <>
      <Search view={view} />
      <Launches outline={outline} view={view} inView={inView} />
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

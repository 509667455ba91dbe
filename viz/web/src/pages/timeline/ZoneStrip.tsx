/** Below the timeline: the selected zone. Its height is fixed, so a click moves nothing. */

import type { ReactNode } from "react";

import type { Outline, ShownZone } from "../../api/generated/timeline";
import { count, fileName, sentence } from "../../format";
import { OperationLink, PageLink } from "../../ui/links";
import { Legend } from "../../ui/marks";
import { placeName } from "./rows";
import { KIND_COLORS, PATH_COLOR } from "./scene";
import { bothWays, duration, moment } from "./time";
import styles from "./Timeline.module.css";
import type { View } from "./view";

/** The Kernel page's parameters for a zone's launch, line and RISC. */
export function kernelParams({ zone, launch }: ShownZone, outline: Outline) {
  return {
    launch: launch.launch,
    line: zone.label.line ?? undefined,
    risc: outline.tracks[zone.track]?.risc,
  };
}

export function ZoneStrip({ outline, view }: { outline: Outline; view: View }): ReactNode {
  const { data, error } = view.selected;
  return (
    <section aria-label="Selected zone" className={styles.strip}>
      {data ? <Zone shown={data} outline={outline} view={view} /> : <Key outline={outline} />}
      {error && <p className="bad">{sentence(error.message)}</p>}
    </section>
  );
}

function Key({ outline }: { outline: Outline }): ReactNode {
  const frames = outline.tracks.some((track) => track.depths > 0)
    ? ([[KIND_COLORS.frame, "firmware and kernel"]] as const)
    : ([
        [KIND_COLORS.frame, "firmware"],
        [KIND_COLORS.work, "kernel"],
      ] as const);
  const lines = [
    [KIND_COLORS.work, "work"],
    [KIND_COLORS.buffer_wait, "waiting for a buffer"],
    [KIND_COLORS.noc_wait, "waiting for the NoC"],
  ] as const;
  return (
    <>
      <Legend
        of={[
          ...(outline.has_lines ? lines : []),
          ...frames,
          ...(outline.has_critical_path ? [[PATH_COLOR, "on the critical path"] as const] : []),
        ]}
      />
      <p className="quiet">
        Click a zone for its figures and source. Drag to pan; <kbd>Ctrl</kbd> + wheel, or{" "}
        <kbd>w</kbd> and <kbd>s</kbd>, to zoom.
        {outline.chips > 1 && " Chips' clocks are unrelated, so each starts at its own first zone."}
      </p>
    </>
  );
}

function Zone({ shown, outline, view }: { shown: ShownZone; outline: Outline; view: View }) {
  const [{ zone, launch }, clock] = [shown, outline.clock_mhz];
  const [track, { label, source }] = [outline.tracks[zone.track], zone];
  const where = source && `${fileName(source[0])}:${source[1]}`;
  const isProbed = launch.probes !== "exact" && !["frame", "cut"].includes(label.kind);
  const facts = [
    track && `${track.risc} · ${placeName(track.place, outline.chips)}`,
    `at ${moment(zone.start, 1, clock)}${clock ? "" : " cycles"}`,
    zone.entries > 1 &&
      zone.cycles !== null &&
      `${count(zone.entries)} shown on this RISC, mean ${duration(zone.mean_cycles, clock)}, ` +
        `longest ${duration(zone.longest_cycles, clock)}`,
    isProbed && zone.cycles !== null && "the probe's cost is included",
  ];
  return (
    <>
      <p className={styles.line}>
        <b className="clip">{label.name}</b>
        {zone.cycles !== null && <b>{bothWays(zone.cycles, clock)}</b>}
        {zone.value !== null && <b>value {zone.value}</b>}
        {label.line !== null ? (
          <PageLink to="/kernel" params={kernelParams(shown, outline)} title={source?.[0]}>
            {label.code === null ? `line ${label.line}` : where}
          </PageLink>
        ) : (
          <span className="quiet clip" title={source?.[0]}>
            {where}
          </span>
        )}
        <code className="clip">{label.code}</code>
      </p>
      <p className={styles.line}>
        <span className="quiet clip">{facts.filter(Boolean).join(" · ")}</span>
        <button className="link" onClick={() => view.showLaunch(launch)}>
          Launch {launch.launch}: {launch.name}
        </button>
        {launch.operation !== null && (
          <span>
            operation <OperationLink id={launch.operation} />
          </span>
        )}
        <button className="link" onClick={() => view.showZone(shown, true)}>
          Zoom to zone
        </button>
      </p>
    </>
  );
}

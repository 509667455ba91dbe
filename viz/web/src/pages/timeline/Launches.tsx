/** The launch that is in view, and the ways to another. */

import { useMutation } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef } from "react";
import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Outline, ShownLaunch } from "../../api/generated/timeline";
import { useLatest } from "../../api/latest";
import { count } from "../../format";
import { setParams, useNumber, useText } from "../../state/address";
import { useShowing } from "../../state/carried";
import { useKeys } from "../../state/keys";
import { launchInWords, NO_LAUNCH, useNamedLaunch } from "../../state/launch";
import { useRange } from "../../state/shared";
import { Select } from "../../ui/controls";
import { isZoomed } from "../../ui/plane/axis";
import { duration } from "./time";
import styles from "./Timeline.module.css";
import { NARROWEST, useFilters } from "./view";
import type { View } from "./view";

export interface InView {
  /** Null if there are several or none, and undefined until the address's is known. */
  launch: ShownLaunch | null | undefined;
  /** The positions that a step leads to from no launch. */
  first: number | null | undefined;
  last: number | null | undefined;
  /** What the address names, if these logs lack it. */
  missing: string | null;
}

/** The address's launch counts only as long as it fills much of the view. */
export function useLaunchInView(view: View): InView {
  const [names, [chip], [time]] = [useNamedLaunch(), useNumber("chip"), useText("time")];
  const [{ idle }, wanted] = [useFilters(), launchInWords(names)];
  const named = useApi("timeline/launch", { ...names, chip, idle }, { enabled: !!wanted }).data;
  // A link from another page names a launch, but not the time to show.
  const enter = useEffectEvent((launch: ShownLaunch) => time || view.showLaunch(launch, false));
  useEffect(() => {
    if (named) enter(named);
  }, [named]);
  // An address that was zoomed out must not look like such a link.
  const hadTime = useRef(false);
  useEffect(() => {
    if (hadTime.current && !time) setParams({ ...NO_LAUNCH, chip: null });
    hadTime.current = Boolean(time);
  }, [time]);

  const [from, to] = view.time.view;
  const window = { from: Math.floor(from), to: Math.ceil(to), chip: view.chip };
  const seen = useLatest("timeline/seen", { ...useRange(), idle, ...window }).data;
  const fills = (launch: ShownLaunch) => {
    const shown = Math.min(to, launch.to) - Math.max(from, launch.from);
    return launch.chip === view.chip && shown >= 0 && 2 * (shown + NARROWEST) >= to - from;
  };
  const main = isZoomed(view.time) ? (seen?.main ?? null) : null;
  const launch = wanted && named === undefined ? undefined : named && fills(named) ? named : main;
  useShowing(time && launch !== undefined ? { launch: launch?.launch ?? null } : {});
  return { launch, first: seen?.first, last: seen?.last, missing: named === null ? wanted : null };
}

interface Props {
  outline: Outline;
  view: View;
  inView: InView;
}

export function Launches({ outline, view, inView }: Props): ReactNode {
  const go = useMutation({
    mutationFn: async (position: number) =>
      view.showLaunch(await view.ask("timeline/launch", { position })),
  });
  // The last step stands until the server has answered for the new address.
  const isMoving = go.isPending || inView.launch === undefined;
  const position = isMoving ? go.variables : inView.launch?.position;
  const near = { ...useRange(), position: position ?? inView.first };
  const page = useApi("timeline/launches", near, { keepPrevious: true }).data;
  const { listed = [], earlier, later } = page ?? {};
  const step = (by: 1 | -1) => {
    const known = [earlier?.[1], ...listed.map((launch) => launch.position), later?.[1]];
    const beyond = (at: number | undefined) => at !== undefined && by * (at - (position ?? 0)) > 0;
    const next = by > 0 ? known.find(beyond) : known.findLast(beyond);
    const to = position !== undefined ? (next ?? position) : by > 0 ? inView.first : inView.last;
    if (to != null) go.mutate(to);
  };
  useKeys({ "[": () => step(-1), "]": () => step(1) });

  const named = (launch: ShownLaunch) => {
    const chip = outline.chips > 1 ? ` · chip ${launch.chip}` : "";
    const time = duration(launch.cycles, outline.clock_mhz);
    return [`${launch.position}`, `${launch.launch}. ${launch.name}${chip} · ${time}`] as const;
  };
  const more = (others: typeof earlier, when: string) =>
    others ? [[`to ${others[1]}`, `${count(others[0])} ${when} launches…`] as const] : [];
  const own = inView.launch && !listed.some((it) => it.position === position) && inView.launch;
  const isBetween = position === undefined && isZoomed(view.time);
  return (
    <span className={styles.group}>
      {outline.positions > 1 && (
        <>
          <button aria-label="Previous launch" title="Previous launch" onClick={() => step(-1)}>
            ‹
          </button>
          <Select<string>
            label="Launch"
            value={isBetween ? "between" : String(position ?? "")}
            choices={[
              ...(isBetween ? [["between", "No single launch"] as const] : []),
              ["", "All launches"],
              ...more(earlier, "earlier"),
              ...(own && own.position === position ? [named(own)] : []),
              ...listed.map(named),
              ...more(later, "later"),
            ]}
            onChange={(to) =>
              to ? go.mutate(Number(to.replace("to ", ""))) : view.showLaunch(null)
            }
          />
          <button aria-label="Next launch" title="Next launch" onClick={() => step(1)}>
            ›
          </button>
        </>
      )}
      {inView.missing && <span className="warn">These logs have no {inView.missing}.</span>}
      {go.error && <span className="bad">{go.error.message}</span>}
    </span>
  );
}

/** The tree of regions between signposts, to choose one from. */

import { useState } from "react";
import type { CSSProperties, ReactNode } from "react";

import type { Region, RunParts } from "../../api/generated/performance";
import { atLeast, classes, count, micros, percent, plural } from "../../format";
import { useText } from "../../state/address";
import styles from "./choices.module.css";
import { chooseRows, USUAL_ROWS } from "./view";

/** A larger tree starts out folded. */
const MOST_UNFOLDED = 40;

function isWithin(inner: Region, outer: Region): boolean {
  return inner.depth > outer.depth && inner.path.startsWith(`${outer.path}/`);
}

export function Regions({ parts }: { parts: RunParts }): ReactNode {
  const { regions, more_regions, outside_regions_us: outside, around_regions_us: whole } = parts;
  const [asked] = useText("region");
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  if (regions.length === 0) return null;
  const chosen = regions.filter(({ name, path }) => asked === name || asked === path);
  const isOpen = (region: Region) =>
    toggled[region.path] ??
    (regions.length <= MOST_UNFOLDED || chosen.some((inner) => isWithin(inner, region)));
  const folded = regions.filter((region) => !isOpen(region));
  const choose = (region: Region | null) => {
    // A region outside the reported rows is only found once those are set aside.
    const others = region?.selected === false ? USUAL_ROWS : {};
    const pass = parts.passes_within_region ? { pass: null } : {};
    chooseRows({ ...others, ...pass, region: region?.path });
  };
  return (
    <nav aria-label="Regions" className={styles.regions}>
      <h2>Regions</h2>
      <div className={styles.region}>
        <button aria-pressed={!asked} onClick={() => choose(null)}>
          <span className="clip">All</span> <span>{micros(whole)}</span>
        </button>
      </div>
      {regions.map((region, at) => {
        if (folded.some((outer) => isWithin(region, outer))) return null;
        const { name, path, depth, selected } = region;
        const next = regions[at + 1];
        const style = { "--depth": depth, "--share": `${region.percent ?? 0}%` } as CSSProperties;
        return (
          <div key={at} className={classes(styles.region, !selected && "quiet")} style={style}>
            {next && isWithin(next, region) && (
              <button
                className={styles.fold}
                aria-label={`Within ${name}`}
                aria-expanded={isOpen(region)}
                onClick={() => setToggled({ ...toggled, [path]: !isOpen(region) })}
              >
                {isOpen(region) ? "▾" : "▸"}
              </button>
            )}
            <button
              aria-pressed={chosen.includes(region)}
              title={details(region)}
              onClick={() => choose(region)}
            >
              <span className="clip">{name}</span>{" "}
              {region.count > 1 && <span className="quiet">×{count(region.count)} </span>}
              <span>{atLeast(micros(region.device_time_us), region.complete)}</span>
            </button>
          </div>
        );
      })}
      <p className="quiet">
        {parts.passes_within_region && "Here the region has the time of all its passes. "}
        {outside !== null && `${micros(outside)} lie in no region. `}
        {regions.some(({ selected }) => !selected) &&
          "Grey ones lie outside these rows, and have their time in the whole run. "}
        {more_regions > 0 &&
          `${plural(more_regions, "shorter region")} not listed; Options chooses by signposts.`}
      </p>
    </nav>
  );
}

function details({ path, device_ops, selected, percent: share }: Region): string {
  const place = selected ? `${percent(share)} of the device time` : "outside these rows";
  return `${path}\n${plural(device_ops, "op")}, ${place}`;
}

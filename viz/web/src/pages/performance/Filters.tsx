/** The filters: a menu of what the ops are, and a line of those in force. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Summary } from "../../api/generated/performance";
import { atLeast, count, micros, percent, plural } from "../../format";
import { setParams } from "../../state/address";
import type { Params } from "../../state/address";
import { Menu } from "../../ui/controls";
import { Action, ParamField } from "./parts";
import styles from "./performance.module.css";
import { clearFilters, isFiltered, useFilters, useOpsQuery } from "./view";

const TITLES: Record<string, string> = {
  op: "Op code",
  category: "Category",
  memory: "Input memory",
  layout: "Input layout",
  tiling: "Input tiling",
  fidelity: "Fidelity",
  bound: "Bound",
  cause: "Cause",
  flag: "Flag",
  advice: "Advice",
  chip: "Chip (the slowest, if merged)",
};

export function FilterMenu({ summary }: { summary: Summary }): ReactNode {
  const { only } = useFilters();
  const toggle = (term: string) => {
    const terms = only.includes(term) ? only.filter((other) => other !== term) : [...only, term];
    setParams({ only: terms }, { push: true });
  };
  // A facet on which all ops agree would pick nothing out.
  const telling = summary.facets.filter(
    ({ facet, values }) => values.length > (["flag", "advice"].includes(facet) ? 0 : 1),
  );
  return (
    <Menu label="Filter">
      <div className={styles.setting}>
        Device time from <ParamField label="Least device time" name="min_us" /> to below{" "}
        <ParamField label="Device time below" name="max_us" /> µs
      </div>
      <div className={styles.facets}>
        {telling.map(({ facet, values }) => (
          <fieldset key={facet}>
            <legend>{TITLES[facet]}</legend>
            <div>
              {values.map(([value, ops]) => (
                <label
                  key={value}
                  title={summary.glossary.find(({ word }) => word === value)?.meaning ?? value}
                >
                  <input
                    type="checkbox"
                    aria-label={value}
                    checked={only.includes(`${facet}:${value}`)}
                    onChange={() => toggle(`${facet}:${value}`)}
                  />
                  <span className="clip">{value}</span>
                  <span className="quiet">{count(ops)}</span>
                </label>
              ))}
            </div>
          </fieldset>
        ))}
      </div>
    </Menu>
  );
}

export function ActiveFilters({ summary }: { summary: Summary }): ReactNode {
  const filters = useFilters();
  const enabled = isFiltered(filters);
  const matched = useApi("performance/matched", useOpsQuery(), {
    enabled,
    keepPrevious: true,
  }).data;
  if (!enabled) return null;
  const { only, min_us, max_us, like } = filters;
  const chip = (text: string, without: Params) => (
    <button
      key={text}
      className={styles.chip}
      title="Remove this filter"
      onClick={() => setParams(without, { push: true })}
    >
      <span className="clip">{text}</span> ×
    </button>
  );
  const all = summary.totals.device_ops + summary.totals.host_ops;
  return (
    <div className={styles.active}>
      {[...new Set(only)].map((term) =>
        chip(term.replace(":", ": "), { only: only.filter((other) => other !== term) }),
      )}
      {min_us !== null && chip(`from ${micros(min_us)}`, { min_us: null })}
      {max_us !== null && chip(`below ${micros(max_us)}`, { max_us: null })}
      {like !== null && chip(`alike ID ${like}`, { like: null })}
      {matched && (
        <span data-testid="matched">
          {count(matched.ops)} of {plural(all, "op")}
          {matched.device_time_us !== null &&
            `: ${atLeast(micros(matched.device_time_us), matched.complete)}, ` +
              `${percent(matched.percent)} of the device time`}
        </span>
      )}
      <Action run={clearFilters}>Clear filters</Action>
    </div>
  );
}

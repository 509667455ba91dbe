/** The run's passes in a row, to choose one or all from. */

import type { ReactNode } from "react";

import type { PassLine, RunParts } from "../../api/generated/performance";
import { atLeast, count, micros, plural, UNKNOWN } from "../../format";
import { IS_FILE } from "../../state/root";
import { NumberField } from "../../ui/NumberField";
import styles from "./choices.module.css";
import { chooseRows, useScope } from "./view";

const OUTSIDE = "It lies outside the range of operations. A click shows it, and drops the range";

function span(figures: [number, number] | null): string {
  return figures ? [...new Set(figures.map(micros))].join(" to ") : UNKNOWN;
}

export function Passes({ parts }: { parts: RunParts }): ReactNode {
  const { passes, pass_count, typical_pass } = parts;
  const scope = useScope();
  if (pass_count < 2) return null;
  const { region, start_signpost, end_signpost, first_row, last_row, first, last } = scope;
  const limits = [region, start_signpost, end_signpost, first_row, last_row, first, last];
  const isPlain = !scope.ignore_signposts && limits.every((limit) => limit == null);
  const isOutside = (pass: unknown) => parts.passes_outside_range.some((index) => index === pass);
  // Unnamed, the typical pass is compared with the other run's typical one.
  const choose = (pass: number | "all" | null) =>
    chooseRows({
      pass: isPlain && pass === typical_pass ? null : pass,
      ...(isOutside(pass) && { first: null, last: null }),
    });
  const reported = passes.find((line) => line.reported);
  const isOneHidden = passes.filter((line) => line.count === 1).length < pass_count;
  return (
    <div role="group" aria-label="Passes" className={styles.passes}>
      <span className="quiet">
        {parts.passes_within_region ? "The region repeats its ops. Pass" : "Pass"}
      </span>
      {passes.map((line) => (
        <button
          key={line.index}
          aria-pressed={line.reported}
          data-summed={(!reported && line.selected) || undefined}
          data-outside={isOutside(line.index) || undefined}
          title={isOutside(line.index) ? OUTSIDE : details(line)}
          onClick={() => choose(line.index)}
        >
          <b>{line.numbers}</b> {line.kind}
          {line.index === typical_pass && ", typical"}{" "}
          <span className="quiet">{atLeast(span(line.device_time_us), line.complete)}</span>
        </button>
      ))}
      <button aria-pressed={!reported} title="Sums the passes" onClick={() => choose("all")}>
        All
      </button>
      {isOneHidden && !IS_FILE && (
        <span className={styles.any}>
          <NumberField
            whole
            label="Pass"
            min={1}
            max={pass_count}
            value={reported?.index ?? null}
            onChange={choose}
          />
          <span className="quiet">of {count(pass_count)}</span>
        </span>
      )}
    </div>
  );
}

function details({ count, index, device_ops, first_id, gap_us }: PassLine): string {
  const figures = `${plural(device_ops, "op")} from ID ${first_id}, with gaps of ${span(gap_us)}`;
  return count > 1 ? `${figures}. A click shows pass ${index}` : figures;
}

/** Which candidate is best, what to change for it, and which settings mattered. */

import type { ReactNode } from "react";

import type { Tuning } from "../../api/generated/tuner";
import { count, UNKNOWN } from "../../format";
import { Badge, OriginBadge } from "../../ui/marks";
import { Head } from "../../ui/table/Head";
import { titleOf } from "./candidates";
import styles from "./tuner.module.css";

export function Answer({ tuning }: { tuning: Tuning }): ReactNode {
  const { name, best, baseline, tried, rejected, space, only, changes, effects } = tuning;
  const close = tuning.close_to_best;
  const factor = (ratio: number | null) => (ratio === null ? UNKNOWN : `${count(ratio, 2)}×`);
  return (
    <div className={styles.answer}>
      <div>
        <h1>
          {best.id === baseline.id
            ? "Nothing that passed is faster than the baseline"
            : `The best is ${titleOf(best, tuning)}, ${count(best.speedup, 2)} times as fast as the baseline`}{" "}
          <OriginBadge origin={tuning.origin ?? ""} />
        </h1>
        {best.gain_within_error && <p>That is within the model's error, so check it on a card.</p>}
        {best.id !== baseline.id && !best.gain_within_error && close > 0 && (
          <p>
            {close === 1 ? "The next is" : `The next ${close} are`} within the model's error, so a
            card may rank them otherwise.
          </p>
        )}
        <p className="quiet">
          {name && `${name}: `}
          {count(tried)} tried{space !== null && tried < space && ` of ${count(space)}`},{" "}
          {count(rejected)} rejected.
          {only.length > 0 && ` Only ${only.join(", ")} counts.`}{" "}
          {tuning.unfinished && (
            <Badge tone="warn" title="The tuner is still at work, or was stopped">
              unfinished
            </Badge>
          )}
        </p>
        {changes.length > 0 && (
          <dl className={styles.changes} aria-label="What to change">
            {changes.map(({ line, before, after }, index) => (
              <div key={index}>
                <dt>{before === null ? `After line ${line}, add` : `Change line ${line} to`}</dt>
                <dd title={before === null ? undefined : `It is now: ${before}`}>
                  <code>{after}</code>
                </dd>
              </div>
            ))}
          </dl>
        )}
      </div>
      {tried - rejected > 1 && effects.length > 0 && (
        <table
          aria-label="Effects"
          title="The slowest over the fastest of candidates that differ in this setting alone: at most, and with the others as in the best"
        >
          <Head titles={["Setting", "Effect at most", "At the best"]} />
          <tbody>
            {effects.map((effect) => (
              <tr key={effect.name}>
                <td>{effect.name}</td>
                <td className="number">{factor(effect.at_most)}</td>
                <td className="number">{factor(effect.at_best)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </div>
  );
}

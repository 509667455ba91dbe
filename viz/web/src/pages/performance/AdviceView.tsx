/** What to try, the largest saving first. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { AdviceRow, Summary } from "../../api/generated/performance";
import { micros, percent, plural } from "../../format";
import { Badge } from "../../ui/marks";
import { Empty, Loaded } from "../../ui/states";
import { NoOps } from "./Answer";
import { Action } from "./parts";
import styles from "./performance.module.css";
import { openRow, showOps, useOpsQuery } from "./view";

export function AdviceView({ summary }: { summary: Summary }): ReactNode {
  const advice = useApi("performance/advice", useOpsQuery(), { keepPrevious: true });
  const hasOps = summary.totals.device_ops + summary.totals.host_ops > 0;
  return (
    <Loaded query={advice} what="the advice">
      {(advice) =>
        advice.length === 0 ? (
          <Empty>{hasOps ? "No advice applies to these ops." : <NoOps summary={summary} />}</Empty>
        ) : (
          <div className={styles.scroller}>
            <table aria-label="Advice" className={styles.advice}>
              <thead>
                <tr>
                  <th className="number">Saves at best</th>
                  <th>What to try</th>
                  <th>Where it would save most</th>
                </tr>
              </thead>
              <tbody>
                {advice.map((piece) => (
                  <Piece key={piece.word} advice={piece} />
                ))}
              </tbody>
            </table>
            <p className="quiet">
              A saving is a modelled best case. Several on one op compete for the same time, so they
              do not add up.
            </p>
          </div>
        )
      }
    </Loaded>
  );
}

function Piece({ advice }: { advice: AdviceRow }): ReactNode {
  const onDevice = advice.percent !== null;
  return (
    <tr>
      <td className="number">
        <strong>{micros(advice.saving_us)}</strong>
        <div className="quiet">
          {onDevice
            ? `${percent(advice.percent)} of the device time`
            : advice.saving_us !== null && "of waiting for the host"}
        </div>
      </td>
      <td>
        <Badge>{advice.word}</Badge> {advice.message}{" "}
        <Action run={() => showOps([`advice:${advice.word}`], { sort: advice.column, down: 1 })}>
          Show {plural(advice.ops, "op")}
        </Action>
      </td>
      <td>
        {advice.examples.map(({ id, name, saving_us }) => (
          <div key={id} className={styles.example}>
            <Action run={() => openRow(id)}>{name}</Action>
            <span className="quiet">{saving_us !== null && micros(saving_us)}</span>
          </div>
        ))}
      </td>
    </tr>
  );
}

/** Where the time goes: by op, by launch and by source line. */

import type { ReactNode } from "react";

import type { Hottest } from "../../api/generated/kernel";
import type { Slowest } from "../../api/generated/performance";
import { count, fileName, micros, percent, plural } from "../../format";
import { useRange } from "../../state/shared";
import { Section } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { Badge, Bar, Message } from "../../ui/marks";
import { Causes, limitsOf, RemarkLines } from "../../ui/OpsFindings";
import styles from "./overview.module.css";

const MOST_ROWS = 8;

/** Says so where a range is chosen that these figures cannot follow. */
function useWholeRunNote(isNarrowed: boolean): string | null {
  const { first, last } = useRange();
  return (first !== null || last !== null) && !isNarrowed ? "of the whole run" : null;
}

export function SlowestOps({ ops }: { ops: Slowest }): ReactNode {
  const whole = useWholeRunNote(ops.narrowed);
  const note = limitsOf(ops).join(" and ") || whole;
  const longest = ops.slowest[0]?.alike?.device_time_us ?? 0;
  return (
    <Section title="Slowest ops" note={note}>
      {ops.slowest.length === 0 && <p className="quiet">No op here has a device time.</p>}
      <table>
        <tbody>
          {ops.slowest.slice(0, MOST_ROWS).map((op) => (
            <tr key={op.id}>
              <td className="clip">
                <PageLink to="/performance" params={{ row: op.id }} title={op.name}>
                  {op.name}
                </PageLink>
                {op.alike && op.alike.count > 1 && (
                  <span className="quiet"> and {count(op.alike.count - 1)} alike</span>
                )}
              </td>
              <td>{op.cause && <Badge title="Why it takes that long">{op.cause}</Badge>}</td>
              <td className="number quiet">{op.cores !== null && plural(op.cores, "core")}</td>
              <td>
                <Bar share={(op.alike?.device_time_us ?? 0) / longest}>
                  {micros(op.alike?.device_time_us ?? null)}
                </Bar>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Causes
        causes={ops.causes}
        link={(word) => (
          <PageLink to="/performance" params={{ only: `cause:${word}` }}>
            {word}
          </PageLink>
        )}
      />
      <RemarkLines
        of={ops.remarks}
        link={(row) => (
          <PageLink to="/performance" params={{ row }}>
            Open it
          </PageLink>
        )}
      />
      {ops.advice.map(({ word, message, saving_us, ops: applies, examples }) => (
        <p key={word} className={styles.advice}>
          <Message text={message} />{" "}
          <PageLink to="/performance" params={{ only: `advice:${word}`, row: examples[0]?.id }}>
            {plural(applies, "op")}
          </PageLink>
          {saving_us !== null && `, at best ${micros(saving_us)} less (modelled)`}
        </p>
      ))}
    </Section>
  );
}

export function SlowestLaunches({ hottest }: { hottest: Hottest }): ReactNode {
  const note = useWholeRunNote(hottest.range_applies);
  const longest = hottest.slowest[0]?.cycles ?? 0;
  if (hottest.slowest.length === 0 || (hottest.launches < 2 && hottest.verdicts.length))
    return null;
  return (
    <Section title="Slowest launches" note={note}>
      <table>
        <tbody>
          {hottest.slowest
            .slice(0, MOST_ROWS)
            .map(({ launch, name, call, chip, nodes, cycles }) => (
              <tr key={launch}>
                <td className="clip">
                  <PageLink to="/kernel" params={{ launch }}>
                    {name ?? `Launch ${launch}`}
                  </PageLink>
                  <span className="quiet">
                    {call !== null && ` call ${call}`}
                    {chip !== null && `, chip ${chip}`}
                  </span>
                </td>
                <td className="number quiet">{plural(nodes, "node")}</td>
                <td>
                  <Bar share={(cycles ?? 0) / longest}>{count(cycles)} cycles</Bar>
                </td>
              </tr>
            ))}
        </tbody>
      </table>
    </Section>
  );
}

export function HottestLines({ hottest }: { hottest: Hottest }): ReactNode {
  const note = useWholeRunNote(hottest.range_applies);
  return (
    <Section title="Slowest lines" note={note}>
      {hottest.verdicts.map(({ launch: { launch, name }, headline, advice }) => (
        <div key={launch} className={styles.verdict}>
          <p>
            <PageLink to="/kernel" params={{ launch }}>
              {name ?? `Launch ${launch}`}
            </PageLink>
            {". "}
            {headline && <Message text={headline} />}
          </p>
          <table>
            <tbody>
              {hottest.lines
                .filter((hot) => hot.launch === launch)
                .map(({ file, kernel, line, text, risc, percent: share, inferred }) => (
                  <tr key={`${risc} ${line}`}>
                    <td className={styles.unbroken}>
                      <PageLink to="/kernel" params={{ launch, line, risc }}>
                        {file === null ? kernel : fileName(file)}:{line}
                      </PageLink>
                    </td>
                    <td className="clip mono">{text}</td>
                    <td className="number quiet">{risc}</td>
                    <td title="The share of the launch that would go if this line were free">
                      <Bar share={share / 100} color="heat">
                        {inferred ? "~" : ""}
                        {percent(share)}
                      </Bar>
                    </td>
                  </tr>
                ))}
            </tbody>
          </table>
          {advice[0] && (
            <p className={styles.advice}>
              <Message text={advice[0].message} />
            </p>
          )}
        </div>
      ))}
    </Section>
  );
}

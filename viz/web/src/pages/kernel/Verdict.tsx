/** The answer: what limits the launch, and what to change. */

import { Fragment } from "react";
import type { ReactNode } from "react";

import type { Annotated, LaunchRow, LaunchView } from "../../api/generated/kernel";
import { count, micros, plural } from "../../format";
import { setParams } from "../../state/address";
import { Badge, Message, OriginBadge } from "../../ui/marks";
import { launchName, openLaunch } from "./address";
import { SAVES_HELP } from "./CostCells";
import styles from "./Kernel.module.css";
import { LineLink, WithLines } from "./LineLinks";
import { Race } from "./Tensors";

const RACES_SHOWN = 2;
/** In a lower window, the room goes to the source. */
const HEIGHT_FOR_FINDINGS = 900;

interface Props {
  row: LaunchRow;
  source: Annotated;
  run: LaunchView;
}

export function Verdict({ row, source, run }: Props): ReactNode {
  const { headline, verdict, races } = source;
  const { origin, first_race: firstRace } = run;
  // Only slow or idle nodes get a finding, so it is never a detail.
  const nodes = source.findings.find(([name]) => name === "Nodes");
  const findings = source.findings.filter((finding) => finding !== nodes);
  return (
    <div className={styles.verdict}>
      <div className={styles.title}>
        <h1 className="clip">{launchName(row)}</h1>
        <Time row={row} source={source} />
        {run.has_chips && row.chip !== null && <Badge>chip {row.chip}</Badge>}
        {row.replay !== null && <Badge>replay {row.replay}</Badge>}
        <OriginBadge origin={origin} />
        <span className={`quiet clip ${styles.arguments}`} title={source.arguments ?? undefined}>
          {source.arguments}
        </span>
      </div>
      {headline ? (
        <p className={styles.headline}>
          <Message text={headline} />
        </p>
      ) : (
        <p className="quiet">
          <Message text={whyNoVerdict(row, origin)} />
        </p>
      )}
      <dl className={styles.findings}>
        {(races.length > 0 || firstRace !== null) && (
          <Finding name={<b className="bad">Race</b>}>
            {races.slice(0, RACES_SHOWN).map((race, at) => (
              <Fragment key={at}>
                {at > 0 && <br />}
                <Race race={race} />{" "}
              </Fragment>
            ))}
            {races.length > 0 ? (
              <button
                className="link"
                onClick={() => setParams({ view: "tensors" }, { push: true })}
              >
                {races.length > RACES_SHOWN ? `All ${races.length}, and the cure` : "The cure"}
              </button>
            ) : (
              firstRace !== null && (
                <>
                  None here, but{" "}
                  <button className="link" onClick={() => openLaunch(firstRace)}>
                    launch {firstRace}
                  </button>{" "}
                  has one.
                </>
              )
            )}
          </Finding>
        )}
        {!!verdict?.lines.length && (
          <Finding name="Hottest">
            <ol aria-label="Hottest lines" className={styles.hottest}>
              {verdict.lines.map((hot, at) => (
                <li key={at}>
                  <span className="number" title={SAVES_HELP}>
                    saves{" "}
                    <b>
                      {source.savings_inferred && "~"}
                      {count(hot.saving_percent)}%
                    </b>
                  </span>
                  <LineLink to={hot} />
                  <code className="clip">{hot.source}</code>
                </li>
              ))}
            </ol>
          </Finding>
        )}
        {nodes && <Finding name="Nodes">{nodes[1]}</Finding>}
        {verdict?.advice.map(({ kind, message }, index) => (
          <Finding key={kind} name={index ? "" : "Advice"}>
            <span className="good">
              {verdict.advice.length > 1 && `${index + 1}. `}
              <WithLines text={message} source={source} />
            </span>
          </Finding>
        ))}
        {source.no_advice && <Finding name="Advice">{source.no_advice}</Finding>}
      </dl>
      {findings.length > 0 && (
        <details className={styles.evidence} open={innerHeight >= HEIGHT_FOR_FINDINGS}>
          <summary className="clip">
            Details <span>{findings.map((finding) => finding.join(": ")).join(" · ")}</span>
          </summary>
          <dl className={styles.findings}>
            {findings.map(([name, text]) => (
              <Finding key={name} name={name}>
                {text}
              </Finding>
            ))}
          </dl>
        </details>
      )}
    </div>
  );
}

function Finding({ name, children }: { name: ReactNode; children: ReactNode }): ReactNode {
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

/** With line figures it is the time of `ttl-trace lines`, which leaves the counters' set-up out. */
function Time({ row, source }: Pick<Props, "row" | "source">): ReactNode {
  const of = source.cycles === null ? row : source;
  const chips = source.chips > 1 ? ` of ${source.chips} chips` : "";
  const nodes = of.nodes ? ` on ${plural(of.nodes, "node")}${chips}` : "";
  if (of.cycles === null) return <span>kernel time not recorded{nodes}</span>;
  const setUp =
    row.cycles !== null && row.cycles > of.cycles
      ? `. With the counters' set-up, as Summary and Launches have it: ${count(row.cycles)} cycles`
      : "";
  return (
    <>
      <span title={`The longest kernel on any node, with the probes in it${setUp}`}>
        {count(of.cycles)} cycles{of.micros !== null && ` (${micros(of.micros)})`}
        {nodes}
      </span>
      {source.unprobed_cycles !== null && (
        <span className="quiet clip" title="Inferred">
          ~{count(source.unprobed_cycles)} without the probes
        </span>
      )}
    </>
  );
}

function whyNoVerdict(row: LaunchRow, origin: string): string {
  if (origin === "simulated")
    return "A simulator does not keep a card's time, so there is no verdict.";
  if (row.has_lines) return "No line of this launch took any time, so there is no verdict.";
  return "No line was profiled, so there is no verdict. `ttlc --auto-profile` gives one for TT-Lang, and `ttlc --probes exact` for Metalium kernels on the emulator.";
}

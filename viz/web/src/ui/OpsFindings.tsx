/** What the Performance and Overview pages both say of a report of ops. */

import { Fragment } from "react";
import type { ReactNode } from "react";

import type { MainCauses, Remarks, Slowest } from "../api/generated/performance";
import { count, percent } from "../format";
import { Message } from "./marks";

/** What chose the rows, each part such as "in pass 3 of 4 (warm)". */
export function limitsOf({ pass, region, after, before }: Slowest): string[] {
  return [
    after !== null && `after the signpost “${after}”`,
    before !== null && `before the signpost “${before}”`,
    region !== null && `in the region “${region}”`,
    pass !== null && `in ${pass}`,
  ].filter((limit) => limit !== false);
}

interface CausesProps {
  causes: MainCauses | null;
  /** Makes the cause's word lead to its ops. */
  link: (word: string) => ReactNode;
}

export function Causes({ causes, link }: CausesProps): ReactNode {
  if (!causes?.shares.length) return null;
  const inferred = causes.inferred_percent;
  return (
    <p data-testid="Causes">
      <span className="quiet">Causes</span>{" "}
      {causes.shares.map(({ word, percent: share }, at) => (
        <Fragment key={word}>
          {at > 0 && ", "}
          {link(word)} <strong>{percent(share)}</strong>
        </Fragment>
      ))}{" "}
      <span className="quiet">
        of the device time{inferred !== null && `; the causes of ${percent(inferred)} are inferred`}
      </span>
    </p>
  );
}

interface RemarksProps {
  of: Remarks[];
  /** Leads to the op with this ID. */
  link: (id: number) => ReactNode;
}

export function RemarkLines({ of, link }: RemarksProps): ReactNode {
  return of.map(({ label, sentences, more }) =>
    sentences.map(([text, id], at) => (
      <p key={`${label} ${at}`}>
        <span className="warn">{label}</span> <Message text={text} /> {id !== null && link(id)}
        {more > 0 && at === sentences.length - 1 && (
          <span className="quiet"> And {count(more)} more.</span>
        )}
      </p>
    )),
  );
}

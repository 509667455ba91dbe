/** The panel under the selected line: what its time is made of, and its figures on each RISC. */

import { Fragment } from "react";
import type { ReactNode } from "react";

import type {
  Annotated,
  LineCost,
  Listing,
  OtherEnd,
  Part,
  SourceRow,
} from "../../api/generated/kernel";
import { atLeast, count, percent, UNKNOWN } from "../../format";
import { LineLinks, WithEnds } from "./LineLinks";
import styles from "./Source.module.css";

export function otherEnds(row: SourceRow): OtherEnd[] {
  return row.heat.flatMap((heat) => heat?.figures.parts.flatMap((part) => part.other_end) ?? []);
}

function range(min: number | null, max: number | null, isExact = true): string {
  if (min === null || max === null) return UNKNOWN;
  return min === max ? count(min) : `${isExact ? "" : "~"}${count(min)}–${count(max)}`;
}

interface Props {
  source: Annotated;
  listing: Listing;
  row: SourceRow;
}

export function LineDetail({ source, listing, row }: Props): ReactNode {
  if (!row.cost) return null;
  return (
    <div className={styles.detail}>
      <Costs cost={row.cost} about={source.savings_inferred ? "~" : ""} />
      <table aria-label={`Line ${row.number}`}>
        <thead>
          <tr>
            <th>Summed over nodes</th>
            {["Cycles", "Share", "Count", "Mean", "Range"].map((title) => (
              <th key={title} className="number">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {listing.riscs.map(({ risc, complete }, at) => {
            const heat = row.heat[at];
            if (!heat) return null;
            const { cycles, min, max, exact_range, resolved, parts } = heat.figures;
            const sum = (value: number | null) => atLeast(count(value), complete || value === null);
            const shown = parts.filter((part) => part.cycles > 0 || part.other_end.length > 0);
            // The pieces of three RISCs would bury the rest, and the stalls tell the same.
            const isPlain = listing.riscs.length > 1 || parts.every(({ kind }) => kind === "work");
            return (
              <Fragment key={risc}>
                <tr>
                  <td>{risc}</td>
                  <td className="number">{sum(cycles)}</td>
                  <td className="number">{percent(heat.percent)}</td>
                  <td className="number">{sum(heat.figures.count)}</td>
                  <td
                    className="number"
                    title={resolved ? undefined : "Less than the probes can resolve"}
                  >
                    {resolved ? count(heat.mean) : "tiny"}
                  </td>
                  <td className="number">{resolved && range(min, max, exact_range)}</td>
                </tr>
                {!isPlain &&
                  shown.map((part, index) => (
                    <tr key={index} className={styles.part}>
                      <td>
                        <PartName part={part} />
                      </td>
                      <td className="number">{sum(part.cycles)}</td>
                      <td />
                      <td className="number">{sum(part.count)}</td>
                      <td />
                      <td className="number">{range(part.min, part.max)}</td>
                    </tr>
                  ))}
              </Fragment>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}

function Costs({ cost, about }: { cost: LineCost; about: string }): ReactNode {
  const units = Object.entries(cost.units ?? {}).filter(([, cycles]) => cycles > 0);
  return (
    <ul className={styles.made}>
      {cost.saving_cycles !== null && (
        <li>
          If it were free, the launch would end{" "}
          <b>
            {about}
            {count(cost.saving_cycles)} cycles
          </b>{" "}
          sooner.
        </li>
      )}
      {units.length > 0 && (
        <li>Keeps busy: {units.map(([unit, cycles]) => `${unit} ${count(cycles)}`).join(", ")}</li>
      )}
      {cost.stalls.map(({ cause, other_end, cycles }, at) => (
        <li key={at}>
          Waits {count(cycles)} cycles for <WithEnds text={cause} ends={other_end} />
        </li>
      ))}
    </ul>
  );
}

function PartName({ part }: { part: Part }): ReactNode {
  const name = part.kind !== "noc_wait" ? part.kind : part.pipe ? "pipe" : "NoC wait";
  return (
    <>
      {name}
      {part.kind !== "work" && part.buffer && ` ${part.buffer}`}
      {part.implicit && " (implicit)"}
      {part.other_end.length > 0 && (part.kind === "cb_wait" ? ", filled by " : ", freed by ")}
      <LineLinks to={part.other_end} />
    </>
  );
}

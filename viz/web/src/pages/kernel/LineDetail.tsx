/** Under the selected line: its figures on each RISC, and what it waits for. */

import { Fragment } from "react";
import type { ReactNode } from "react";

import type { Listing, OtherEnd, Part, SourceRow } from "../../api/generated/kernel";
import { atLeast, count, UNKNOWN } from "../../format";
import { selectLine } from "./address";
import styles from "./Source.module.css";

export function otherEnds(row: SourceRow): OtherEnd[] {
  return row.heat.flatMap((heat) => heat?.figures.parts.flatMap((part) => part.other_end) ?? []);
}

function range(min: number | null, max: number | null, isExact = true): string {
  if (min === null || max === null) return UNKNOWN;
  return min === max ? count(min) : `${isExact ? "" : "~"}${count(min)}–${count(max)}`;
}

export function LineDetail({ listing, row }: { listing: Listing; row: SourceRow }): ReactNode {
  if (!row.heat.length) return null;
  return (
    <div className={styles.detail}>
      <table aria-label={`Line ${row.number}`}>
        <thead>
          <tr>
            <th>Summed over nodes</th>
            {["Cycles", "Count", "Mean", "Range"].map((title) => (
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
            const isPlain = parts.length === 1 && parts[0]?.kind === "work";
            return (
              <Fragment key={risc}>
                <tr>
                  <td>{risc}</td>
                  <td className="number">{sum(cycles)}</td>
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

function PartName({ part }: { part: Part }): ReactNode {
  const name = part.kind !== "noc_wait" ? part.kind : part.pipe ? "pipe" : "NoC wait";
  return (
    <>
      {name}
      {part.kind !== "work" && part.buffer && ` ${part.buffer}`}
      {part.implicit && " (implicit)"}
      {part.other_end.length > 0 && (part.kind === "cb_wait" ? ", filled by " : ", freed by ")}
      {part.other_end.map(({ kernel, line }) => (
        <button
          key={`${kernel} ${line}`}
          className={`plain ${styles.otherEnd}`}
          onClick={() => selectLine(kernel, line, { push: true })}
        >
          {kernel} line {line}
        </button>
      ))}
    </>
  );
}

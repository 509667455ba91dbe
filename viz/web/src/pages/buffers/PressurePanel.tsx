/** What the peak consists of, what to free where, and where else it is tight. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { LateGroup, MapOutline, Peak, Pressure, Role } from "../../api/generated/buffers";
import { bytes, count, exactBytes, fileLine, percent, plural, qualified } from "../../format";
import { setParams } from "../../state/address";
import { Section } from "../../ui/layout";
import { Called } from "../../ui/lifetime/Called";
import { FreeAdvice } from "../../ui/lifetime/FreeAdvice";
import { specText } from "../../ui/lifetime/words";
import { Message, Swatch } from "../../ui/marks";
import { Loaded } from "../../ui/states";
import styles from "./buffers.module.css";
import { KINDS } from "./paints";
import { followBuffer } from "./view";
import type { MapName } from "./view";

const MOST_RESIDENTS = 5;
const MOST_LATE = 4;
const LIST_LATE = { only: "late", sort: "idle", down: 1, filter: null, show: null };

const ROLE_KINDS: Record<Role, (typeof KINDS)[number][0]> = {
  operand: "operands",
  temporary: "temporaries",
  needed_later: "needed_later",
  stale: "stale",
  unread: "unread",
};

export function PressurePanel({
  name,
  outline,
}: {
  name: MapName;
  outline: MapOutline;
}): ReactNode {
  const cure = outline.failures[0]?.cure;
  return (
    <>
      {cure && (
        <Section title="To make room">
          <p>
            <Message text={cure} />
          </p>
        </Section>
      )}
      <Loaded query={useApi("buffers/pressure", name)} what="the peak">
        {(pressure) => (
          <>
            {pressure.peak.off_peak_if_all_freed > 0 && <WhatToFree {...{ pressure, outline }} />}
            <Composition peak={pressure.peak} outline={outline} />
            {pressure.peak.off_peak_if_all_freed === 0 && <WhatToFree {...{ pressure, outline }} />}
            <Tightest pressure={pressure} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Composition({ peak, outline }: { peak: Peak; outline: MapOutline }): ReactNode {
  const { parts, bytes: total, buffers, buffer_count, circular_basis } = peak;
  if (!parts || !total) return null;
  const kinds = KINDS.filter(([kind]) => parts[kind] !== 0);
  const caveat = {
    inferred: " (inferred)",
    unknown: " (not recorded)",
    recorded: "",
    no_program: "",
  };
  return (
    <Section
      title="At the peak"
      note={plural(buffer_count, peak.unlisted_bytes > 0 ? "listed buffer" : "buffer")}
    >
      <div className={styles.stack} role="img" aria-label="The peak by kind">
        {kinds.map(([kind, token]) => (
          <span
            key={kind}
            style={{ flex: (parts[kind] ?? 0) / total, background: `var(--${token})` }}
          />
        ))}
      </div>
      <table className={styles.list} aria-label="Kinds">
        <tbody>
          {kinds.map(([kind, token, words]) => (
            <tr key={kind}>
              <td className="clip">
                <Swatch color={token} />
                {words}
                {kind === "circular_buffers" && circular_basis && caveat[circular_basis]}
              </td>
              <td className="number">{exactBytes(parts[kind])}</td>
              <td className="number quiet">
                {percent(parts[kind] && (100 * parts[kind]) / total)}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <table className={styles.list} aria-label="Largest buffers at the peak">
        <tbody>
          {buffers
            .slice(0, MOST_RESIDENTS)
            .map(({ buffer, bytes: size, role, tensor, tensor_id }) => (
              <tr key={buffer}>
                <td className="clip">
                  <Swatch
                    color={KINDS.find(([kind]) => kind === ROLE_KINDS[role])?.[1] ?? "faint"}
                  />
                  <button className="link wraps" onClick={() => followBuffer(outline, buffer)}>
                    {tensor ? `tensor ${tensor_id}` : `buffer ${buffer}`}
                  </button>{" "}
                  <span className="quiet">{tensor && specText(tensor)}</span>
                </td>
                <td className="number">{bytes(size)}</td>
              </tr>
            ))}
        </tbody>
      </table>
    </Section>
  );
}

function WhatToFree({ pressure, outline }: { pressure: Pressure; outline: MapOutline }): ReactNode {
  const { peak, late, advice } = pressure;
  const all = peak.late_tensors > 0 && (
    <button className="link wraps" onClick={() => setParams(LIST_LATE, { push: true })}>
      List all
    </button>
  );
  return (
    <Section title="What to free" note={all}>
      <p className={peak.late_tensors === 0 ? "quiet" : undefined}>{advice}</p>
      {late.slice(0, MOST_LATE).map((group) => (
        <Late key={group.buffer.id} group={group} outline={outline} />
      ))}
    </Section>
  );
}

function Late({ group, outline }: { group: LateGroup; outline: MapOutline }): ReactNode {
  const { id, tensor_id, tensor, lifetime } = group.buffer;
  return (
    <div className={styles.late} data-testid="late">
      <div className={styles.entry}>
        <span className="clip" title={tensor ? specText(tensor) : undefined}>
          <button className="link wraps" onClick={() => followBuffer(outline, id)}>
            {tensor_id === null ? `buffer ${id}` : `tensor ${tensor_id}`}
          </button>
          <span className="quiet">, {bytes(group.buffer.bytes)}</span>
        </span>
        <span className="number quiet">idle {plural(lifetime.idle_operations, "op")}</span>
      </div>
      <FreeAdvice of={group.advice} />
    </div>
  );
}

function Tightest({ pressure: { tightest } }: { pressure: Pressure }): ReactNode {
  if (tightest.length === 0) return null;
  return (
    <Section title="Tightest operations">
      {tightest.map(({ tight, complete }) => {
        const { operation, calls, largest_free } = tight;
        const line = operation.location && fileLine(operation.location);
        const remarks = [line, calls > 1 && `${count(calls)} calls`].filter(Boolean);
        return (
          <div key={operation.id} className={styles.entry}>
            <span className="clip">
              <Called operation={operation} />
            </span>
            <span className="number" title={exactBytes(tight.bytes)} data-testid="held">
              {qualified(bytes(tight.bytes), complete, tight.circular_basis === "inferred")}
            </span>
            <span
              className="clip quiet"
              title="The fullest of the calls from one line, and how many are as full"
            >
              {remarks.join("; ")}
            </span>
            <span
              className="number quiet"
              title="The largest allocation that would still have fitted"
            >
              {largest_free !== null && `${complete ? "" : "≤ "}${bytes(largest_free)} fits`}
            </span>
          </div>
        );
      })}
    </Section>
  );
}

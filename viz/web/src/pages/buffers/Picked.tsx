/** The side panel's sections for what the user has picked out. */

import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import type { MapOutline, Ranked, Ranking } from "../../api/generated/buffers";
import { atLeast, bytes, exactBytes, micros, percent, plural } from "../../format";
import { useFollowing } from "../../state/shared";
import { Facts, Section } from "../../ui/layout";
import { Called } from "../../ui/lifetime/Called";
import { lifetimeText, specText } from "../../ui/lifetime/words";
import { TensorLink } from "../../ui/links";
import { Loaded } from "../../ui/states";
import styles from "./buffers.module.css";
import { addressText } from "./view";
import type { Zoom } from "./zoom";

interface Meaning {
  title: string;
  figure: (value: number) => string;
  /** It needs an ops CSV. */
  timed?: true;
}

export const RANKINGS: Record<Ranking, Meaning> = {
  largest: { title: "Largest buffers", figure: bytes },
  idle: { title: "Longest idle buffers", figure: (value) => plural(value, "op") },
  fullest: { title: "Fullest operations", figure: bytes },
  device_time: { title: "Slowest operations", figure: micros, timed: true },
  gap: { title: "Longest op-to-op gaps", figure: micros, timed: true },
  dram_percent: { title: "Highest DRAM utilisation", figure: percent, timed: true },
  flops_percent: { title: "Highest FLOPs utilisation", figure: percent, timed: true },
};

interface TopProps {
  by: Ranking;
  query: UseQueryResult<Ranked[]>;
  zoom: Zoom;
}

export function TopList({ by, query, zoom }: TopProps): ReactNode {
  const { title, figure } = RANKINGS[by];
  const row = ({ value, complete, position, operation, mark, tensor_id }: Ranked, rank: number) => (
    <tr key={rank}>
      <td>
        <button
          className={`plain ${styles.rank}`}
          title="Zoom to it"
          onClick={() => (mark ? zoom.toMark(mark) : zoom.toOperation(position))}
        >
          #{rank + 1}
        </button>
      </td>
      <td>
        {tensor_id !== null && (
          <>
            <TensorLink id={tensor_id} />
            {operation && " of "}
          </>
        )}
        <Called operation={operation} line otherwise={tensor_id === null ? "no tensor" : ""} />
      </td>
      <td className="number">{atLeast(figure(value), complete)}</td>
    </tr>
  );
  return (
    <Section title={title}>
      <Loaded query={query} what="the ranking">
        {(ranked) =>
          ranked.length === 0 ? (
            <p className="quiet">Nothing here has this figure.</p>
          ) : (
            <table className={styles.list}>
              <tbody>{ranked.map(row)}</tbody>
            </table>
          )
        }
      </Loaded>
    </Section>
  );
}

interface FollowedProps {
  outline: MapOutline;
  zoom: Zoom;
  decimal: boolean;
}

export function FollowedBuffer({ outline, zoom, decimal }: FollowedProps): ReactNode {
  const { tensor: followed } = useFollowing();
  const [trail] = outline.followed;
  if (!trail) return null;
  const { id, address, bytes, tensor, tensor_id, made_by, last_use, lifetime } = trail.buffer;
  const named = followed ?? tensor_id;
  const note = (
    <button className="link wraps" onClick={() => zoom.toMark(trail.mark)}>
      Zoom to it
    </button>
  );
  const spec = tensor && named === tensor_id && ` ${specText(tensor)}`;
  return (
    <Section title={`Buffer ${id}`} note={note}>
      <Facts
        of={[
          ["Place", `${exactBytes(bytes)} at ${addressText(address, decimal)}`],
          [
            "Tensor",
            named !== null && (
              <TensorLink id={named}>
                {named}
                {spec}
              </TensorLink>
            ),
          ],
          ["Made by", <Called operation={made_by} line otherwise="no operation of the report" />],
          [
            "Last use",
            <Called operation={last_use} line otherwise="no other operation reads it" />,
          ],
          ["Lifetime", lifetimeText(lifetime)],
        ]}
      />
    </Section>
  );
}

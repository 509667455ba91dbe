/** How each sharded input and output is cut, and which core gets which part. */

import { useState } from "react";
import type { ReactNode } from "react";

import type { OperationView, Shard, Sharding } from "../../api/generated/operations";
import { count, plural } from "../../format";
import { Section } from "../../ui/layout";
import { CoreGrid } from "./CoreGrid";
import styles from "./operations.module.css";
import { FollowTensor, More } from "./parts";

export function Shardings({ one }: { one: OperationView }): ReactNode {
  if (one.shardings.total === 0) return null;
  const operands = [...one.inputs.shown, ...one.outputs.shown];
  return (
    <Section title="Sharding" note="the tensor's shards and their cores, from its shard spec">
      <div className={styles.shardings}>
        {one.shardings.shown.map(([id, sharding]) => (
          <figure key={id}>
            <figcaption className="clip">
              <FollowTensor id={id} /> {operands.find((operand) => operand.id === id)?.spec}
            </figcaption>
            <Layout sharding={sharding} grid={one.device.grid} />
          </figure>
        ))}
      </div>
      <More of={one.shardings} />
    </Section>
  );
}

function describe({ part }: Shard): string {
  if (!part) return "no data";
  const [rows, columns] = part.map(({ start, end }) => `${count(start)} to ${count(end - 1)}`);
  return `rows ${rows}, columns ${columns}`;
}

function Layout({
  sharding,
  grid,
}: {
  sharding: Sharding;
  grid: [number, number] | null;
}): ReactNode {
  const { extent, shards } = sharding;
  const [pointed, setPointed] = useState<Shard>();
  const used = shards.filter((shard) => shard.part).length;
  // The colour deepens from the first shard to the last, and alternates to part neighbours.
  const paint = (shard: Shard, index: number) => {
    if (shard === pointed) return { color: "heat", strength: 1 };
    if (!extent) return { color: "series-0", strength: 0.6 };
    if (!shard.part) return { color: "series-1", strength: 0.3 };
    return {
      color: "series-0",
      strength: Math.min(1, 0.25 + (0.6 * index) / used + 0.15 * (index % 2)),
    };
  };
  const summary = extent
    ? `${extent.join("x")} in ${plural(used, "shard")}` +
      (used < shards.length ? `, ${plural(shards.length - used, "core")} empty` : "")
    : `On ${plural(shards.length, "core")}; the spec does not say how it is cut`;
  return (
    <>
      <div className={styles.cut}>
        {extent && (
          <svg
            viewBox="0 0 1 1"
            preserveAspectRatio="none"
            onPointerLeave={() => setPointed(undefined)}
          >
            {shards.map((shard, index) => {
              if (!shard.part) return null;
              const { color, strength } = paint(shard, index);
              const [[rows, columns], [height, width]] = [shard.part, extent];
              return (
                <rect
                  key={index}
                  x={columns.start / width}
                  y={rows.start / height}
                  width={(columns.end - columns.start) / width}
                  height={(rows.end - rows.start) / height}
                  fill={`var(--${color})`}
                  fillOpacity={strength}
                  onPointerEnter={() => setPointed(shard)}
                />
              );
            })}
          </svg>
        )}
        <CoreGrid
          label="Shards' cores"
          grid={grid}
          size={[13, 13]}
          chosen={pointed?.core}
          onChoose={(core) => setPointed(shards.find((shard) => shard.core === core))}
          cells={shards.map((shard, index) => ({
            core: shard.core,
            ...paint(shard, index),
            title: extent ? describe(shard) : "in the grid",
          }))}
        />
      </div>
      <p className="quiet">
        {pointed && extent
          ? `(${pointed.core.x},${pointed.core.y}): ${describe(pointed)}`
          : summary}
      </p>
    </>
  );
}

/** A chip's NoC grid, with some of its nodes painted. */

import type { ReactNode } from "react";

import styles from "./FloorPlan.module.css";

interface Position {
  x: number;
  y: number;
}

export interface PaintedNode extends Position {
  /** A CSS colour. */
  fill: string;
  title: string;
  text?: string;
}

interface Props {
  label: string;
  /** Every position of the chip; empty where the chip is unknown. */
  plan: readonly (readonly [Position, { kind: string }])[];
  painted: readonly PaintedNode[];
  /** Writes coordinates along the edges, and each node's text within it. */
  labelled?: boolean;
  className?: string;
}

const KINDS: Record<string, [string, string]> = {
  tensix: ["Tensix", ""],
  dram: ["DRAM", "D"],
  ethernet: ["Ethernet", "E"],
  pcie: ["PCIe", "P"],
  arc: ["ARC", "A"],
};

export function FloorPlan({ label, plan, painted, labelled, className }: Props): ReactNode {
  const all = [...plan.map(([position]) => position), ...painted];
  const axis = (values: number[]) => [...new Set(values)].sort((a, b) => a - b);
  const [columns, rows] = [axis(all.map(({ x }) => x)), axis(all.map(({ y }) => y))];
  const [width, height, margin] = labelled
    ? [painted.some(({ text = "" }) => text.length > 1) ? 44 : 26, 26, 18]
    : [10, 10, 0];
  const node = ({ x, y }: Position, title: string, text?: string, kind?: string, fill?: string) => (
    <g
      key={`${x} ${y}`}
      data-kind={kind}
      data-node={fill && `${x},${y}`}
      transform={`translate(${margin + columns.indexOf(x) * width} ${margin + rows.indexOf(y) * height})`}
    >
      <title>{title}</title>
      <rect x={0.5} y={0.5} width={width - 1} height={height - 1} rx={1.5} style={{ fill }} />
      {labelled && (
        <text x={width / 2} y={height / 2}>
          {text}
        </text>
      )}
    </g>
  );
  return (
    <svg
      role="img"
      aria-label={label}
      className={`${styles.plan} ${className ?? ""}`}
      viewBox={`0 0 ${margin + columns.length * width} ${margin + rows.length * height}`}
    >
      <g className={styles.faint}>
        {labelled &&
          columns.map((x, at) => (
            <text key={x} x={margin + (at + 0.5) * width} y={margin / 2}>
              {x}
            </text>
          ))}
        {labelled &&
          rows.map((y, at) => (
            <text key={y} x={margin / 2} y={margin + (at + 0.5) * height}>
              {y}
            </text>
          ))}
        {plan.map(([at, { kind }]) => {
          if (painted.some(({ x, y }) => x === at.x && y === at.y)) return null;
          const [name, letter] = KINDS[kind] ?? ["Router", ""];
          return node(at, `(${at.x},${at.y}) ${name}`, letter, kind);
        })}
      </g>
      {painted.map((at) => node(at, at.title, at.text, undefined, at.fill))}
    </svg>
  );
}

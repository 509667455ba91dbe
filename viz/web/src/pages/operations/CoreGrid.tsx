/** The chip's cores, x across and y down. */

import type { ReactNode } from "react";

import type { LogicalCoord } from "../../api/generated/operations";
import styles from "./operations.module.css";

export interface Cell {
  core: LogicalCoord;
  /** A colour's token, and how much of it, from 0 to 1. */
  color: string;
  strength: number;
  text?: string;
  title: string;
}

interface Props {
  label: string;
  /** The chip's columns and rows, if known. Cells beyond them widen the grid. */
  grid: readonly [number, number] | null;
  cells: Cell[];
  /** Width and height of a cell, in pixels. */
  size: readonly [number, number];
  chosen?: LogicalCoord;
  onChoose?: (core: LogicalCoord) => void;
}

const MOST_A_SIDE = 32;

export function CoreGrid({ label, grid, cells, size, chosen, onChoose }: Props): ReactNode {
  const side = (least: number, of: "x" | "y") => {
    const length = Math.max(least, ...cells.map((cell) => cell.core[of] + 1));
    return [...Array(Math.min(length, MOST_A_SIDE)).keys()];
  };
  const [xs, ys] = [side(grid?.[0] ?? 0, "x"), side(grid?.[1] ?? 0, "y")];
  const byCore = new Map(cells.map((cell) => [`${cell.core.x},${cell.core.y}`, cell]));
  const draw = (x: number, y: number) => {
    const cell = byCore.get(`${x},${y}`);
    if (!cell) return <span key={x} className={styles.core} />;
    const Tag = onChoose ? "button" : "span";
    const tint = `color-mix(in srgb, var(--${cell.color}) ${100 * cell.strength}%, var(--panel))`;
    return (
      <Tag
        key={x}
        className={styles.core}
        style={{ background: tint }}
        title={`Core (${x},${y}): ${cell.title}`}
        aria-pressed={onChoose && x === chosen?.x && y === chosen.y}
        onClick={onChoose && (() => onChoose(cell.core))}
      >
        {cell.text}
      </Tag>
    );
  };
  return (
    <div
      role="group"
      aria-label={label}
      className={styles.grid}
      style={{
        gridTemplateColumns: `14px repeat(${xs.length}, ${size[0]}px)`,
        gridAutoRows: size[1],
      }}
    >
      <i />
      {xs.map((x) => (
        <i key={x}>{x}</i>
      ))}
      {ys.map((y) => [<i key="y">{y}</i>, ...xs.map((x) => draw(x, y))])}
    </div>
  );
}

/** Chips in their cells, on their boards, with a line for each pair that has links. */

import { memo, useRef } from "react";
import type { KeyboardEvent, ReactNode } from "react";

import type { Block, Chip, Layout, Topology } from "../../api/generated/topology";
import { classes, count, plural } from "../../format";
import { useKeys } from "../../state/keys";
import { series } from "../../state/theme";
import styles from "./Diagram.module.css";
import { chipName, select } from "./selection";
import { useZoom } from "./useZoom";

const [CELL, CHIP, MARGIN, BOARD_RIM] = [100, 62, 26, 7];
const ZOOM_STEP = 1.4;

type Point = readonly [number, number];

interface Props {
  topology: Topology;
  layout: Layout;
  chip: number | null;
  link: number | null;
}

export function Diagram(props: Props): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const [columns, rows] = props.layout.size;
  const zoom = useZoom(frame, columns * CELL + 2 * MARGIN, rows * CELL + 2 * MARGIN);
  const [zoomIn, zoomOut] = [() => zoom.by(ZOOM_STEP), () => zoom.by(1 / ZOOM_STEP)];
  useKeys({ "+": zoomIn, "=": zoomIn, "-": zoomOut, "0": zoom.fit });
  return (
    <div ref={frame} className={styles.frame} {...zoom.handlers}>
      <svg
        role="group"
        aria-label="Chips and links"
        onClick={({ target, currentTarget }) => target === currentTarget && select({})}
      >
        <g transform={zoom.transform}>
          <Drawing {...props} />
        </g>
      </svg>
      <div className={styles.zoom}>
        <button aria-label="Zoom out" disabled={zoom.factor === 1} onClick={zoomOut}>
          −
        </button>
        <button aria-label="Zoom to fit" onClick={zoom.fit}>
          {count(100 * zoom.factor)}%
        </button>
        <button aria-label="Zoom in" onClick={zoomIn}>
          +
        </button>
      </div>
    </div>
  );
}

function pressable(label: string, isPressed: boolean, press: () => void) {
  const onKeyDown = ({ key }: KeyboardEvent) => (key === "Enter" || key === " ") && press();
  return {
    role: "button",
    "aria-label": label,
    "aria-pressed": isPressed,
    onClick: press,
    onKeyDown,
  };
}

const Drawing = memo(function Drawing({ topology, layout, chip, link }: Props): ReactNode {
  const { chips, connections, boards, hosts } = topology;
  const centres = layout.cells.map(([x, y]): Point => [
    MARGIN + (x + 0.5) * CELL,
    MARGIN + (y + 0.5) * CELL,
  ]);
  const centre = (at: number) => centres[at] ?? [0, 0];
  const isLit = (at: number) => at === link || connections[at]?.chips.includes(chip ?? -1);
  const near = new Set(connections.flatMap(({ chips }, at) => (isLit(at) ? chips : [])));
  const order = [...connections.entries()].sort(([a], [b]) => Number(isLit(a)) - Number(isLit(b)));
  return (
    <g className={classes((chip ?? link) !== null && styles.hasSelection)}>
      {layout.blocks.length > 1 &&
        layout.blocks.map((block, at) => (
          <text
            key={at}
            className={styles.caption}
            x={MARGIN + block.corner[0] * CELL + (CELL - CHIP) / 2 - BOARD_RIM}
            y={MARGIN + block.corner[1] * CELL}
          >
            {caption(block, topology, layout)}
          </text>
        ))}
      {boards.map((board, at) => (
        <Board key={at} own={board.chips.map(centre)} all={centres} />
      ))}
      {order.map(([at, { chips: ends, links }]) => {
        const [a, b] = ends.map((end) => chips[end]);
        const label = `${chipName(topology, a)} to ${chipName(topology, b).toLowerCase()}: ${plural(links.length, "link")}`;
        const [path, isFar] = pathBetween(centre(ends[0]), centre(ends[1]));
        return (
          <g
            key={at}
            className={classes(
              styles.link,
              isFar && styles.far,
              a?.host !== b?.host && styles.betweenHosts,
              isLit(at) && styles.lit,
            )}
            {...pressable(label, at === link, () => select({ link: at }))}
          >
            <title>{label}</title>
            <path d={path} className={styles.reach} />
            <path d={path} strokeWidth={Math.min(8, 0.4 + links.length * (isFar ? 0.7 : 1.3))} />
          </g>
        );
      })}
      {chips.map((each, at) => (
        <g
          key={at}
          transform={`translate(${centre(at).join(" ")})`}
          tabIndex={at === (chip ?? 0) ? 0 : -1}
          className={classes(styles.chip, near.has(at) && styles.near)}
          {...pressable(chipName(topology, each), at === chip, () => select({ chip: at }))}
        >
          <Face
            chip={each}
            color={series(hosts.length > 1 ? each.host : 0)}
            interface={hosts[each.host]?.interface ?? "PCIe"}
          />
        </g>
      ))}
    </g>
  );
});

function caption(
  { host, rack_and_shelf: place }: Block,
  { hosts }: Topology,
  layout: Layout,
): string {
  const differs = (axis: 0 | 1) =>
    place && layout.blocks.some((other) => (other.rack_and_shelf ?? place)[axis] !== place[axis]);
  const words = [
    hosts.length > 1 && host !== null && `host ${hosts[host]?.rank}`,
    differs(0) && `rack ${place?.[0]}`,
    differs(1) && `shelf ${place?.[1]}`,
  ];
  return words.filter(Boolean).join(", ");
}

/** Neighbours are joined straight. A longer link bows, so as not to seem to end at chips on its way. */
function pathBetween(...ends: [Point, Point]): [string, boolean] {
  const [[x0, y0], [x1, y1]] = ends.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]) as typeof ends;
  const length = Math.hypot(x1 - x0, y1 - y0);
  if (length === 0) return [`M${x0} ${y0}c60 -90 -60 -90 0 0`, true];
  if (length < 1.6 * CELL) return [`M${x0} ${y0}L${x1} ${y1}`, false];
  const [dx, dy] = [(x1 - x0) / length, (y1 - y0) / length];
  // It runs in the street between two rows of chips, and turns into them at its ends.
  const [side, turn] = [CELL / 2 - 6 + (Math.round(length / CELL) % 4) * 3, CELL * 0.6];
  const at = (along: number, across: number) =>
    `${x0 + dx * along + dy * across} ${y0 + dy * along - dx * across}`;
  const start = `M${at(0, 0)}Q${at(turn / 3, side)} ${at(turn, side)}`;
  return [
    `${start}L${at(length - turn, side)}Q${at(length - turn / 3, side)} ${at(length, 0)}`,
    true,
  ];
}

/** One plate under its chips, unless that would take in another board's. */
function Board({ own, all }: { own: Point[]; all: Point[] }): ReactNode {
  const around = (points: Point[]) => {
    const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
    return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)] as const;
  };
  const [left, top, right, bottom] = around(own);
  const within = all.filter(([x, y]) => x >= left && x <= right && y >= top && y <= bottom);
  const plates = within.length === own.length ? [own] : own.map((point) => [point]);
  const rim = CHIP / 2 + BOARD_RIM;
  return plates
    .map(around)
    .map(([x0, y0, x1, y1], at) => (
      <rect
        key={at}
        className={styles.board}
        x={x0 - rim}
        y={y0 - rim}
        width={x1 - x0 + 2 * rim}
        height={y1 - y0 + 2 * rim}
        rx={9}
      />
    ));
}

function Face(props: { chip: Chip; color: string; interface: string }): ReactNode {
  const { id, mesh, location, has_mmio, outside_links } = props.chip;
  const fill = `color-mix(in srgb, var(--${props.color}) 22%, var(--page))`;
  const coordinates = mesh ? `[${mesh.join(", ")}]` : location && `(${location[0]},${location[1]})`;
  const marks = [
    has_mmio && props.interface.slice(0, 4),
    outside_links.length && `↗${outside_links.length}`,
  ];
  return (
    <>
      <rect x={-CHIP / 2} y={-CHIP / 2} width={CHIP} height={CHIP} rx={5} style={{ fill }} />
      <text y={-19}>{coordinates}</text>
      <text className={styles.id}>{id}</text>
      <text y={20}>{marks.filter(Boolean).join(" ")}</text>
    </>
  );
}

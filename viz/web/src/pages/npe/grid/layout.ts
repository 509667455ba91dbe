/** Where chips, nodes and links lie on the plane. Neighbouring nodes are 1 apart. */

import type { Floor, LinkId, NodeId } from "../../../api/generated/npe";
import type { Span } from "../../../ui/plane/axis";
import type { Size } from "../../../ui/useSize";
import type { View } from "../filters";
import { linksAt, nodeAt, NOCS, partsOf, placeOf, PORT } from "../places";

/** Half the side of a node. */
export const RADIUS = 0.21;
/** Around a chip's nodes: for its title, its coordinates and the links that wrap. */
const BEFORE = { x: 1.4, y: 1.9 };
const AFTER = { x: 1, y: 0.8 };
const WIDEST_CELL = 1.45;

/** One chip with both NoCs, or one NoC of a chip that is shown alone. */
export interface Board {
  chip: number;
  nocs: number[];
  title: string;
  /** These place the node (0,0). */
  x: number;
  y: number;
}

export interface Layout {
  floor: Floor;
  boards: Board[];
  boardOf: (chip: number, noc: number) => Board | undefined;
  width: number;
  height: number;
}

export type Line = readonly [x0: number, y0: number, x1: number, y1: number];

export function layOut(floor: Floor, { chip, noc }: Pick<View, "chip" | "noc">): Layout {
  const nocs = noc ? [NOCS.indexOf(noc)] : [0, 1];
  const chips = floor.chips.filter(({ id }) => chip == null || id === chip);
  const [across, down] = [
    floor.width + BEFORE.x + AFTER.x - 1,
    floor.height + BEFORE.y + AFTER.y - 1,
  ];
  const at = (column: number, row: number) => ({
    x: column * across + BEFORE.x,
    y: row * down + BEFORE.y,
  });
  const boards = chips.flatMap(({ id, column, row }): Board[] => {
    if (chips.length > 1) return [{ chip: id, nocs, title: `Chip ${id}`, ...at(column, row) }];
    return nocs.map((noc, index) => {
      const name = `NoC ${noc}: ${noc === 0 ? "east, then south" : "north, then west"}`;
      const title = floor.chips.length > 1 ? `Chip ${id}, ${name}` : name;
      return { chip: id, nocs: [noc], title, ...at(index, 0) };
    });
  });
  const known = new Map(boards.flatMap((b) => b.nocs.map((noc) => [b.chip * 2 + noc, b] as const)));
  return {
    floor,
    boards,
    boardOf: (chip, noc) => known.get(chip * 2 + noc),
    width: Math.max(1, ...boards.map((board) => board.x - BEFORE.x + across)),
    height: Math.max(1, ...boards.map((board) => board.y - BEFORE.y + down)),
  };
}

/** The stretch of the plane that shows everything, with cells that are nearly square. */
export function fit({ width, height }: Layout, size: Size): [Span, Span] {
  const [roomAcross, roomDown] = [(size.width || 1) / width, (size.height || 1) / height];
  const spare = (length: number, room: number, other: number): Span => {
    const more = (length * Math.max(0, room / (other * WIDEST_CELL) - 1)) / 2;
    return [-more, length + more];
  };
  return [spare(width, roomAcross, roomDown), spare(height, roomDown, roomAcross)];
}

export function centreOf(layout: Layout, node: NodeId, noc: number): [number, number] | undefined {
  const { chip, x, y } = placeOf(node);
  const board = layout.boardOf(chip, noc);
  return board && [board.x + x, board.y + y];
}

/** They go in the direction of travel. A link that wraps is two stubs, and a port is a diagonal. */
export function linesOf(layout: Layout, link: LinkId): Line[] {
  const { node, noc, port } = partsOf(link);
  const place = placeOf(node);
  const board = layout.boardOf(place.chip, noc);
  if (!board) return [];
  const [x, y, sign] = [board.x + place.x, board.y + place.y, noc === 0 ? 1 : -1];
  if (port === PORT.inject || port === PORT.eject) {
    const [near, far] = port === PORT.inject ? [RADIUS, 0.42] : [-0.42, -RADIUS];
    return [[x + near, y + near * sign, x + far, y + far * sign]];
  }
  const aside = board.nocs.length > 1 ? -0.11 * sign : 0;
  const isRow = port === PORT.row;
  const line = (start: number, end: number): Line =>
    isRow
      ? [x + start * sign, y + aside, x + end * sign, y + aside]
      : [x + aside, y + start * sign, x + aside, y + end * sign];
  const [at, size] = isRow ? [place.x, layout.floor.width] : [place.y, layout.floor.height];
  if (at + sign >= 0 && at + sign < size) return [line(RADIUS, 1 - RADIUS)];
  return [line(RADIUS, 0.62), line(0.38 - size, 1 - size - RADIUS)];
}

export type Hit = { node: NodeId } | { link: LinkId } | { chip: number };

/** What lies at a point. A port counts only if it is `drawn`. */
export function hit(layout: Layout, x: number, y: number, drawn: LinkId[]): Hit | undefined {
  const { width, height } = layout.floor;
  const board = layout.boards.find(
    (b) => x > b.x - 0.7 && x < b.x + width - 0.3 && y > b.y - BEFORE.y && y < b.y + height - 0.3,
  );
  if (!board) return undefined;
  if (y < board.y - 0.7) return board.title.includes("NoC") ? undefined : { chip: board.chip };
  const [column, row] = [Math.round(x - board.x), Math.round(y - board.y)];
  const near = (across: number, down: number) =>
    nodeAt(board.chip, (column + across + width) % width, (row + down + height) % height);
  const isOnGrid = column >= 0 && column < width && row >= 0 && row < height;
  const offCentre = Math.max(Math.abs(x - board.x - column), Math.abs(y - board.y - row));
  if (isOnGrid && offCentre <= RADIUS) return { node: near(0, 0) };

  const links = [near(0, 0), near(-1, 0), near(1, 0), near(0, -1), near(0, 1)].flatMap(linksAt);
  let best = { link: -1, distance: 0.2 };
  for (const link of links) {
    const { noc, port } = partsOf(link);
    const isPort = port === PORT.inject || port === PORT.eject;
    if (!board.nocs.includes(noc) || (isPort && !drawn.includes(link))) continue;
    for (const line of linesOf(layout, link)) {
      const distance = distanceTo(line, x, y);
      if (distance < best.distance) best = { link, distance };
    }
  }
  return best.link < 0 ? undefined : { link: best.link };
}

function distanceTo([x0, y0, x1, y1]: Line, x: number, y: number): number {
  const [dx, dy] = [x1 - x0, y1 - y0];
  const along = Math.max(0, Math.min(1, ((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy)));
  return Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
}

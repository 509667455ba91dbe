/** Paints the chips, the demand on their links, and routes. */

import type {
  LinkFrame,
  LinkId,
  NocRoute,
  NodeId,
  TransferDetail,
} from "../../../api/generated/npe";
import type { Frame } from "../../../ui/plane/Plane";
import { levelOf, LEVELS } from "../demand";
import { KINDS, kindOf, nodeAt, partsOf } from "../places";
import { centreOf, linesOf, RADIUS } from "./layout";
import type { Board, Layout } from "./layout";

export interface Scene {
  layout: Layout;
  frame?: LinkFrame;
  routes?: NocRoute[];
  transfer?: TransferDetail;
  node?: NodeId | null;
  link?: LinkId | null;
}

interface Pen {
  context: CanvasRenderingContext2D;
  plane: Frame;
  layout: Layout;
  /** The distance between nodes, in pixels. */
  cell: number;
  /** The width of a link at capacity. */
  line: number;
}

/** Below this many pixels a cell has no room for text or arrowheads. */
const ROOMY = 20;

export function drawGrid(context: CanvasRenderingContext2D, plane: Frame, scene: Scene): void {
  const { layout, frame, routes, transfer } = scene;
  const cell = Math.min(plane.x(1) - plane.x(0), plane.y(1) - plane.y(0));
  const pen = { context, plane, layout, cell, line: Math.max(2, Math.min(9, cell * 0.14)) };
  layout.boards.forEach((board) => drawBoard(pen, board));
  if (scene.link != null) {
    stroke(pen, [scene.link], "text", pen.line * 1.35 + 5, false);
    stroke(pen, [scene.link], "page", pen.line * 1.35 + 2, false);
  }
  if (frame) drawDemand(pen, frame, transfer || routes ? 0.55 : 1);
  if (routes) drawRoutes(pen, routes, transfer ? "faint" : "accent", 0.4);
  if (transfer) drawTransfer(pen, transfer);
  if (scene.node != null) for (const noc of [0, 1]) ring(pen, [scene.node], noc, "text", false);
}

function drawBoard({ context, plane, layout, cell }: Pen, board: Board): void {
  const { x, y, colors } = plane;
  const { floor } = layout;
  const [left, right] = [x(board.x - 0.62), x(board.x + floor.width - 0.38)];
  const [top, bottom] = [y(board.y - 0.62), y(board.y + floor.height - 0.38)];
  if (right < 0 || left > plane.width || bottom < 0 || y(board.y - 2) > plane.height) return;

  context.textAlign = "left";
  context.fillStyle = colors("text");
  context.fillText(board.title, left, cell < ROOMY ? top - 7 : y(board.y - 0.9) - 14);
  context.textAlign = "center";
  context.fillStyle = colors("line");
  for (let column = 0; column < floor.width; column++) {
    context.fillRect(Math.floor(x(board.x + column)), top, 1, bottom - top);
  }
  for (let row = 0; row < floor.height; row++) {
    context.fillRect(left, Math.floor(y(board.y + row)), right - left, 1);
  }
  const [across, down] = [x(RADIUS) - x(0), y(RADIUS) - y(0)];
  for (let row = 0; row < floor.height; row++) {
    for (let column = 0; column < floor.width; column++) {
      const kind = KINDS[kindOf(floor, nodeAt(board.chip, column, row))?.kind ?? "tensix"];
      const [px, py] = [x(board.x + column), y(board.y + row)];
      context.fillStyle = colors(kind.color);
      // The strong colours are for demand.
      context.globalAlpha = kind.mark ? 0.55 : 1;
      context.fillRect(px - across, py - down, 2 * across, 2 * down);
      context.globalAlpha = 1;
      if (cell < ROOMY * 1.2 || !kind.mark) continue;
      context.fillStyle = colors("text");
      context.fillText(kind.mark, px, py + 0.5);
    }
  }
  if (cell < ROOMY) return;
  context.fillStyle = colors("quiet");
  for (let column = 0; column < floor.width; column++) {
    context.fillText(`${column}`, x(board.x + column), top - 7);
  }
  for (let row = 0; row < floor.height; row++)
    context.fillText(`${row}`, left - 8, y(board.y + row));
}

function stroke(
  pen: Pen,
  links: Iterable<LinkId>,
  color: string,
  width: number,
  heads = true,
): void {
  const { context, plane, layout, cell } = pen;
  const [shafts, tips] = [new Path2D(), new Path2D()];
  const head = heads && cell >= ROOMY ? Math.min(cell * 0.22, width * 0.7 + 3.5) : 0;
  for (const link of links) {
    for (const line of linesOf(layout, link)) {
      const [x0, y0, x1, y1] = [
        plane.x(line[0]),
        plane.y(line[1]),
        plane.x(line[2]),
        plane.y(line[3]),
      ];
      const length = Math.hypot(x1 - x0, y1 - y0);
      const [dx, dy] = [((x1 - x0) / length) * head, ((y1 - y0) / length) * head];
      shafts.moveTo(x0, y0);
      shafts.lineTo(x1 - dx, y1 - dy);
      if (!head) continue;
      tips.moveTo(x1, y1);
      tips.lineTo(x1 - dx - dy * 0.75, y1 - dy + dx * 0.75);
      tips.lineTo(x1 - dx + dy * 0.75, y1 - dy - dx * 0.75);
    }
  }
  context.strokeStyle = context.fillStyle = plane.colors(color);
  context.lineWidth = width;
  context.stroke(shafts);
  context.fill(tips);
}

function drawDemand(
  pen: Pen,
  { links, demand_percent, unmatched }: LinkFrame,
  alpha: number,
): void {
  const others = new Set(unmatched);
  for (const isOther of [true, false]) {
    pen.context.globalAlpha = isOther ? 0.12 : alpha;
    for (const level of LEVELS) {
      const isIn = (_: LinkId, at: number) =>
        others.has(at) === isOther && levelOf(demand_percent[at] ?? 0) === level;
      stroke(pen, links.filter(isIn), level.color, pen.line * level.weight);
    }
  }
  pen.context.globalAlpha = 1;
}

function ring(pen: Pen, nodes: Iterable<NodeId>, noc: number, color: string, solid: boolean): void {
  const { context, plane, layout, cell } = pen;
  context.strokeStyle = context.fillStyle = plane.colors(color);
  context.lineWidth = 2;
  for (const node of nodes) {
    const centre = centreOf(layout, node, noc);
    if (!centre) continue;
    context.beginPath();
    context.arc(
      plane.x(centre[0]),
      plane.y(centre[1]),
      cell * (solid ? 0.17 : 0.3),
      0,
      2 * Math.PI,
    );
    if (solid) context.fill();
    else context.stroke();
  }
}

function nocOf(route: NocRoute): number {
  return partsOf(route.links[0] ?? 0).noc;
}

/** A dot marks a source, and a ring a destination. */
function drawRoutes(pen: Pen, routes: NocRoute[], color: string, weight: number): void {
  stroke(pen, new Set(routes.flatMap((route) => route.links)), color, pen.line * weight);
  for (const noc of [0, 1]) {
    const own = routes.filter((route) => nocOf(route) === noc);
    ring(pen, new Set(own.map((route) => route.source)), noc, color, true);
    ring(pen, new Set(own.flatMap((route) => route.destinations)), noc, color, false);
  }
}

function drawTransfer(pen: Pen, transfer: TransferDetail): void {
  const { context, plane, layout } = pen;
  const routes = transfer.legs.map((leg) => leg.route);
  drawRoutes(pen, routes, "accent", 1);
  // Between chips, where no link of a NoC leads.
  routes.forEach((route, index) => {
    const next = routes[index + 1];
    const beyond = transfer.destinations.filter((node) => !route.destinations.includes(node));
    const [exit, entry] = [route.destinations[0], next ? next.source : beyond[0]];
    if (exit === undefined || entry === undefined) return;
    const start = centreOf(layout, exit, nocOf(route));
    const end = centreOf(layout, entry, nocOf(next ?? route));
    if (!next) ring(pen, beyond, nocOf(route), "accent", false);
    if (!start || !end) return;
    context.setLineDash([5, 4]);
    context.beginPath();
    context.moveTo(plane.x(start[0]), plane.y(start[1]));
    context.lineTo(plane.x(end[0]), plane.y(end[1]));
    context.stroke();
    context.setLineDash([]);
  });
}

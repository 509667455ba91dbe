/** Paints the graph, and says what lies under a point. */

import type { Fold, GraphRows, ShownNode, ShownWire } from "../../api/generated/graph";
import { plural } from "../../format";
import { briefName } from "../../ui/lifetime/words";
import { fitText } from "../../ui/plane/canvas";
import type { Context } from "../../ui/plane/canvas";
import type { Frame, Point } from "../../ui/plane/Plane";
import { BOX, columnLeft, GUTTER, ROW, rowTop } from "./camera";
import { foldName, tensorText, timeOf, unwired } from "./words";

export interface Drawing {
  rows: GraphRows;
  gutterLanes: number;
  selected: readonly [number, number] | null;
  /** The time of the slowest operation, if times are shown. */
  hottest: number | null;
  showsCritical: boolean;
  dimsWires: boolean;
  isSearching: boolean;
}

const LEAST_SCALE_FOR_TEXT = 0.45;
const BAND_LABEL = { width: 190, height: 18 };

export function drawGraph(context: Context, frame: Frame, drawing: Drawing): void {
  const scale = frame.y(1) - frame.y(0);
  const [first, last] = [frame.top, frame.bottom].map((y) => frame.y.invert(y) / ROW) as [
    number,
    number,
  ];
  const bands = bandsOf(frame, drawing.rows);
  for (const { top, bottom, fold } of bands) {
    context.fillStyle = frame.colors(fold.depth % 2 ? "hover" : "panel");
    const [from, to] = [Math.max(-9, top), Math.min(frame.height + 9, bottom)];
    context.fillRect(4 * fold.depth, from, frame.width - 8 * fold.depth, to - from - 2);
  }
  context.save();
  context.translate(frame.x(0), frame.y(0));
  context.scale(scale, scale);
  const wires = drawing.rows.wires.filter(({ from, to }) => from[0] < last && to[0] + 1 > first);
  const styled = wires.map((wire) => ({ wire, ...wireStyle(wire, drawing) }));
  for (const { wire, color, width, alpha } of styled.sort((a, b) => a.width - b.width)) {
    context.strokeStyle = context.fillStyle = frame.colors(color);
    [context.lineWidth, context.globalAlpha] = [Math.max(width, (0.6 * width) / scale), alpha];
    drawWire(context, wire, drawing.gutterLanes);
  }
  context.setLineDash([]);
  for (const node of drawing.rows.nodes) {
    if (node.row + 1 > first && node.row < last) drawNode(context, frame, node, drawing, scale);
  }
  context.restore();
  for (const { label, text } of bands) {
    if (!label) continue;
    context.fillStyle = frame.colors("accent-soft");
    context.fillRect(label.x, label.y, BAND_LABEL.width, BAND_LABEL.height - 1);
    context.fillStyle = frame.colors("accent");
    fitText(context, text, label.x + 5, label.y + BAND_LABEL.height / 2, BAND_LABEL.width - 8);
  }
}

/** The open copies on screen, the outer ones first. A label stays in view while its band is. */
function bandsOf(frame: Frame, { copies }: GraphRows) {
  const sorted = copies.toSorted((a, b) => a[0].first - b[0].first || a[0].depth - b[0].depth);
  let free = 0;
  return sorted.map(([fold, rows, time]) => {
    const [top, bottom] = [frame.y(rows.start * ROW + 6), frame.y(rows.end * ROW + 6)];
    const y = Math.max(top, free);
    const label = y + BAND_LABEL.height <= bottom ? { x: frame.width - BAND_LABEL.width, y } : null;
    if (label) free = y + BAND_LABEL.height;
    const text = `▾ ${foldName(fold)}${time.micros === null ? "" : ` · ${timeOf(time)}`}`;
    return { fold, top, bottom, label, text };
  });
}

function wireStyle(wire: ShownWire, { selected, showsCritical, dimsWires }: Drawing) {
  const isAt = (end: readonly number[]) => end[0] === selected?.[0] && end[1] === selected?.[1];
  if (wire.followed) return { color: "followed", width: 2.2, alpha: 1 };
  if (isAt(wire.from) || isAt(wire.to)) return { color: "accent", width: 2, alpha: 1 };
  if (showsCritical && wire.critical) return { color: "heat", width: 1.9, alpha: 1 };
  return { color: "faint", width: 1.2, alpha: dimsWires ? 0.2 : 1 };
}

function drawWire(context: Context, { from, to, lane, frees }: ShownWire, lanes: number): void {
  const middle = (column: number) => columnLeft(column) + BOX.width / 2;
  const [top, bottom] = [rowTop(from[0]) + BOX.height, rowTop(to[0])];
  context.setLineDash(frees ? [3, 3] : []);
  context.beginPath();
  if (lane === null) {
    // Wires from the side land beside the one from above.
    const shift = 14 * (to[1] - from[1]);
    const [start, end, half] = [middle(from[1]) + shift, middle(to[1]) - shift, (top + bottom) / 2];
    context.moveTo(start, top);
    context.bezierCurveTo(start, half + 4, end, half - 10, end, bottom - 4);
    context.stroke();
    return arrow(context, end, bottom);
  }
  const within = ((lane % lanes) + 1) / (lanes + 1);
  const x = columnLeft(Math.floor(lane / lanes)) - GUTTER * (1 - within);
  const port = (column: number) =>
    middle(column) + Math.sign(x - middle(column)) * (64 + 28 * within);
  const [start, end] = [port(from[1]), port(to[1])];
  const [out, back] = [top + 4 + 6 * within, bottom - 14 + 6 * within];
  context.moveTo(start, top);
  context.arcTo(start, out, x, out, 4);
  context.arcTo(x, out, x, back, 6);
  context.arcTo(x, back, end, back, 6);
  context.arcTo(end, back, end, bottom, 4);
  context.lineTo(end, bottom - 4);
  context.stroke();
  arrow(context, end, bottom);
}

function arrow(context: Context, x: number, y: number): void {
  context.beginPath();
  context.moveTo(x, y);
  context.lineTo(x - 3.5, y - 6);
  context.lineTo(x + 3.5, y - 6);
  context.fill();
}

function outlineOf(node: ShownNode, drawing: Drawing): [color: string, width: number] {
  const { selected } = drawing;
  if (node.row === selected?.[0] && node.column === selected[1]) return ["accent", 2.5];
  if (node.failed) return ["bad", 2];
  if (node.followed) return ["followed", 2];
  if (node.matches > 0) return ["text", 1.5];
  return drawing.showsCritical && node.critical ? ["heat", 1.8] : ["line-strong", 1];
}

function drawNode(
  context: Context,
  frame: Frame,
  node: ShownNode,
  drawing: Drawing,
  scale: number,
) {
  const [x, y, { colors }] = [columnLeft(node.column), rowTop(node.row), frame];
  const alpha = drawing.isSearching && node.matches === 0 ? 0.4 : 1;
  const [color, width] = outlineOf(node, drawing);
  [context.strokeStyle, context.lineWidth] = [
    colors(color),
    Math.max(width, (0.5 * width) / scale),
  ];
  for (const offset of node.fold ? [6, 3, 0] : [0]) {
    context.beginPath();
    context.roundRect(x + offset, y + offset, BOX.width, BOX.height, 5);
    [context.fillStyle, context.globalAlpha] = [colors(node.fold ? "accent-soft" : "page"), 1];
    context.fill();
    if (offset === 0 && !node.fold && drawing.hottest && node.time.micros) {
      context.globalAlpha = 0.5 * alpha * Math.min(1, node.time.micros / drawing.hottest) ** 0.7;
      context.fillStyle = colors("heat");
      context.fill();
    }
    context.globalAlpha = alpha;
    context.stroke();
  }
  if (scale < LEAST_SCALE_FOR_TEXT) return;

  const write = (text: string, token: string, font: string, at: Point, room: number) => {
    [context.fillStyle, context.font] = [colors(token), `${font} ${colors("sans")}`];
    return fitText(context, text, at.x, at.y, room);
  };
  const [left, right, upper, lower] = [x + 7, x + BOX.width - 7, y + 12, y + 28];
  const hasTime = drawing.hottest !== null && (node.time.micros !== null || !node.time.complete);
  context.textAlign = "right";
  const time = write(hasTime ? timeOf(node.time) : "", "text", "11px", { x: right, y: lower }, 80);
  const note = node.fold
    ? node.matches > 0 && `${node.matches} found`
    : `${node.programs > 1 ? `${node.programs} programs · ` : ""}${node.id}`;
  const id = write(note || "", "quiet", "11px", { x: right, y: upper }, 110);
  context.textAlign = "left";
  const [title, detail] = texts(node);
  const tone = node.failed ? "bad" : node.fold ? "accent" : node.is_work ? "text" : "quiet";
  write(title, tone, "600 12px", { x: left, y: upper }, right - left - id - 5);
  write(
    detail,
    drawing.hottest && node.time.micros && node.time.micros > drawing.hottest / 4
      ? "text"
      : "quiet",
    "11px",
    { x: left, y: lower },
    right - left - time - 5,
  );
  write(unwired(node), "quiet", "10px", { x: x + BOX.width / 2 + 22, y: y - 6 }, BOX.width / 2 + 6);
  if (node.has_far_readers)
    write("⋮", "quiet", "12px", { x: right - 3, y: y + BOX.height + 8 }, 20);
}

function texts({ fold, name, output, outputs, time }: ShownNode): [string, string] {
  if (fold) {
    const title = fold.period === 1 ? `${fold.copies} × ${briefName(name)}` : foldName(fold);
    return [`▸ ${title}`, plural(time.operations, "operation")];
  }
  const more = outputs > 1 ? `1 of ${outputs}: ` : "";
  return [briefName(name), output ? more + tensorText(output) : ""];
}

export type Hit = { node: ShownNode; onTensor: boolean } | { band: Fold };

export function hitAt(point: Point, frame: Frame, rows: GraphRows): Hit | null {
  const inside = (offset: number, length: number) => offset >= 0 && offset <= length;
  const band = bandsOf(frame, rows).find(
    ({ label }) => label && point.x >= label.x && inside(point.y - label.y, BAND_LABEL.height),
  );
  if (band) return { band: band.fold };
  const [x, y] = [frame.x.invert(point.x), frame.y.invert(point.y)];
  const node = rows.nodes.find(
    ({ row, column }) =>
      inside(x - columnLeft(column), BOX.width) && inside(y - rowTop(row), BOX.height),
  );
  if (!node) return null;
  return { node, onTensor: node.output !== null && y - rowTop(node.row) > BOX.height / 2 };
}

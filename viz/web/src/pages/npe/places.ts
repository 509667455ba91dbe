/** Takes the server's numbers for nodes and links apart, and names them. */

import type { Floor, LinkId, Noc, NodeId, NodeKind } from "../../api/generated/npe";

export interface Place {
  chip: number;
  x: number;
  y: number;
}

export const PORT = { inject: 0, row: 1, column: 2, eject: 3 };
export const NOCS: readonly Noc[] = ["NOC_0", "NOC_1"];

export function nodeAt(chip: number, x: number, y: number): NodeId {
  return (chip << 10) | (y << 5) | x;
}

export function placeOf(node: NodeId): Place {
  return { chip: node >> 10, x: node & 31, y: (node >> 5) & 31 };
}

export function partsOf(link: LinkId): { node: NodeId; noc: number; port: number } {
  return { node: link >> 3, noc: (link >> 2) & 1, port: link & 3 };
}

export function linksAt(node: NodeId): LinkId[] {
  return Array.from({ length: 8 }, (_, kind) => (node << 3) | kind);
}

export function kindOf(floor: Floor, node: NodeId): NodeKind | undefined {
  const { x, y } = placeOf(node);
  return x < floor.width ? floor.nodes[y * floor.width + x] : undefined;
}

/** `mark` stands in the node on the grid. */
export const KINDS: Record<NodeKind["kind"], { name: string; mark: string; color: string }> = {
  tensix: { name: "Worker", mark: "", color: "line" },
  dram: { name: "DRAM", mark: "D", color: "series-4" },
  ethernet: { name: "Ethernet", mark: "E", color: "series-7" },
  pcie: { name: "PCIe", mark: "P", color: "line-strong" },
  arc: { name: "ARC", mark: "A", color: "line-strong" },
  router: { name: "Router", mark: "", color: "panel" },
};

/** `(x,y)`, after the chip where there are several. */
export function position(floor: Floor, node: NodeId): string {
  const { chip, x, y } = placeOf(node);
  return `${floor.chips.length > 1 ? `${chip}:` : ""}(${x},${y})`;
}

export function nodeName(floor: Floor, node: NodeId): string {
  const kind = kindOf(floor, node)?.kind;
  return `${kind && kind !== "tensix" ? `${KINDS[kind].name} ` : ""}${position(floor, node)}`;
}

/** With `to`, it names a run of links. */
export function linkName(floor: Floor, link: LinkId, to?: NodeId): string {
  const { node, noc, port } = partsOf(link);
  if (port === PORT.inject) return `NoC ${noc} out of ${nodeName(floor, node)}`;
  if (port === PORT.eject) return `NoC ${noc} into ${nodeName(floor, node)}`;
  const direction = (port === PORT.row ? ["east", "west"] : ["south", "north"])[noc];
  const end = to === undefined ? "" : ` to ${position(floor, to)}`;
  return `NoC ${noc} ${direction} from ${position(floor, node)}${end}`;
}

/** The chips, with each link in the colour of its demand. */

import { memo, useCallback, useMemo, useRef } from "react";
import type { ReactNode } from "react";

import type { Floor, LinkFrame, NocRoute, TransferDetail } from "../../../api/generated/npe";
import { percent } from "../../../format";
import { setParams } from "../../../state/address";
import { Legend } from "../../../ui/marks";
import { useAxis } from "../../../ui/plane/axis";
import { Plane } from "../../../ui/plane/Plane";
import type { Frame, Point } from "../../../ui/plane/Plane";
import { useSize } from "../../../ui/useSize";
import { explainDemand, LEVELS } from "../demand";
import { pickPlace } from "../filters";
import type { View } from "../filters";
import styles from "../npe.module.css";
import { KINDS, kindOf, linkName, linksAt, position } from "../places";
import { drawGrid } from "./draw";
import { fit, hit, layOut } from "./layout";

interface Props {
  floor: Floor;
  filters: View;
  frame: LinkFrame | undefined;
  /** The frame is of several steps. */
  isMean: boolean;
  transfer: TransferDetail | undefined;
  routes: NocRoute[] | undefined;
}

export const ChipGrid = memo(function ChipGrid(props: Props): ReactNode {
  const { floor, filters, frame, isMean, transfer, routes } = props;
  const { chip, noc, node, link } = filters;
  const holder = useRef<HTMLDivElement>(null);
  const layout = useMemo(() => layOut(floor, { chip, noc }), [floor, chip, noc]);
  const [across, down] = fit(layout, useSize(holder));
  // Each layout has its own view, and both axes stop zooming together.
  const [name, closest] = [`${chip ?? ""}${noc ? "n" : ""}`, Math.min(1, 5 / layout.height)];
  const x = useAxis(`x${name}`, across, (across[1] - across[0]) * closest);
  const y = useAxis(`y${name}`, down, (down[1] - down[0]) * closest);
  const draw = useCallback(
    (context: CanvasRenderingContext2D, plane: Frame) =>
      drawGrid(context, plane, { layout, frame, routes, transfer, node, link }),
    [layout, frame, routes, transfer, node, link],
  );

  const under = (point: Point, plane: Frame) =>
    hit(layout, plane.x.invert(point.x), plane.y.invert(point.y), frame?.links ?? []);
  const demandOn = (id: number) => frame?.demand_percent[frame.links.indexOf(id)];
  const describe = (id: number) => {
    const demand = demandOn(id);
    const figure = `${isMean ? "mean demand" : "demand"} ${percent(demand)}`;
    return `${linkName(floor, id)}: ${demand === undefined ? "idle" : figure}`;
  };
  const tip = (point: Point, plane: Frame): ReactNode => {
    const found = frame && under(point, plane);
    if (!found) return null;
    if ("chip" in found) return `Show chip ${found.chip} alone`;
    if ("link" in found) return describe(found.link);
    const kind = kindOf(floor, found.node);
    const number =
      kind && ("controller" in kind ? kind.controller : "channel" in kind && kind.channel);
    const loaded = linksAt(found.node).filter((id) => demandOn(id) !== undefined);
    return (
      <>
        <b>
          {kind ? KINDS[kind.kind].name : "Node"} {number} {position(floor, found.node)}
        </b>
        {loaded.map((id) => (
          <div key={id}>{describe(id)}</div>
        ))}
      </>
    );
  };
  const onPick = (point: Point, plane: Frame) => {
    const found = under(point, plane);
    if (found && "chip" in found) return setParams({ chip: found.chip }, { push: true });
    const isChosen = found && ("node" in found ? found.node === node : found.link === link);
    pickPlace(found && !isChosen ? found : {});
  };

  const levels = LEVELS.map(
    ({ color, most }) => [color, most > 200 ? "more" : `≤${most}%`] as const,
  );
  const kinds = [KINDS.tensix, KINDS.dram, KINDS.ethernet].map((k) => [k.color, k.name] as const);
  return (
    <div className={styles.grid}>
      <div ref={holder} className={styles.canvas}>
        <Plane label="Chip grid" x={x} y={y} zooms="both" draw={draw} tip={tip} onPick={onPick} />
      </div>
      <div className={styles.legends}>
        <span className={styles.term} title={explainDemand(floor.link_capacity)}>
          {isMean ? "Mean demand" : "Demand"} / capacity
        </span>
        <Legend of={levels} />
        {floor.nodes.length > 0 && <Legend of={kinds} />}
      </div>
    </div>
  );
});

/** The map of a bank, its legend, and the table of the chosen moment. */

import { useCallback, useMemo } from "react";
import type { ReactNode } from "react";

import type { BankMap, Block } from "../../../api/generated/operations";
import { exactBytes } from "../../../format";
import { useText } from "../../../state/address";
import { follow, useFollowing } from "../../../state/shared";
import { Facts } from "../../../ui/layout";
import { Legend } from "../../../ui/marks";
import { FIXED } from "../../../ui/plane/axis";
import type { Axis } from "../../../ui/plane/axis";
import { Plane } from "../../../ui/plane/Plane";
import type { Frame, Point } from "../../../ui/plane/Plane";
import styles from "../operations.module.css";
import { useAddressFormat } from "../parts";
import { CIRCULAR, colourOf, layoutName, ROLES } from "./colours";
import type { Colouring } from "./colours";
import { draw, itemAt, MARGIN, rowAt, stack } from "./draw";
import { itemsOf } from "./items";
import type { Item } from "./items";
import { MapTable } from "./MapTable";

const CIRCULAR_NOTES = {
  no_program: "",
  recorded: "",
  inferred: "Its circular buffers are inferred from an identical launch.",
  unknown: "Circular buffers were not recorded; they take some of the lowest free block.",
};

interface Props {
  map: BankMap;
  axis: Required<Axis>;
  colouring: Colouring;
  marksLate: boolean;
}

export function MapView({ map, axis, colouring, marksLate }: Props): ReactNode {
  const [stage, setStage] = useText("stage");
  const { hasBuffer: isFollowed } = useFollowing();
  const address = useAddressFormat();
  const { rows, height } = useMemo(() => {
    const { tops, height } = stack(map);
    const rows = map.lanes.map((lane, n) => ({
      lane,
      items: itemsOf(map, lane),
      top: tops[n] ?? 0,
    }));
    return { rows, height };
  }, [map]);
  const row = rows.find(({ lane }) => lane.stage === stage) ?? rows[1] ?? rows[0];
  const chosen = row?.lane;
  const paint = useCallback(
    (context: CanvasRenderingContext2D, frame: Frame) =>
      draw(context, frame, { map, rows, chosen, colouring, marksLate, isFollowed, address }),
    [map, rows, chosen, colouring, marksLate, isFollowed, address],
  );
  const under = (point: Point, frame: Frame) => {
    const row = rowAt(rows, point.y);
    return { row, item: row && itemAt(row, point.x, frame) };
  };
  const toggle = ({ buffer, tensor_id: tensor }: Block) =>
    follow(isFollowed(buffer) ? null : tensor === null ? { buffer } : { tensor });

  const blocks = map.lanes.flatMap((lane) => lane.blocks);
  const legend = new Map(blocks.map((block) => colourOf(block, colouring)).filter((e) => e[1]));
  if (map.lanes.some((lane) => lane.circular)) legend.set(CIRCULAR, "circular buffers");
  return (
    <>
      <Plane
        label="Memory map"
        x={axis}
        y={FIXED}
        scrolls
        margin={MARGIN}
        height={height}
        draw={paint}
        tip={(point, frame) => {
          const { item } = under(point, frame);
          return item && <Tip item={item} />;
        }}
        onPick={(point, frame) => {
          const { row, item } = under(point, frame);
          if (item?.block) toggle(item.block);
          if (row) setStage(row.lane.stage);
        }}
      />
      <div className={styles.mapNotes}>
        <Legend of={[...legend]} />
        <span>{CIRCULAR_NOTES[map.circular_basis]}</span>
        {!map.window && <span>The extent of this memory is unknown, and so are its gaps.</span>}
      </div>
      {row && (
        <MapTable
          {...{ map, row, colouring }}
          onStage={setStage}
          onFollow={toggle}
          onZoom={({ start, end }) => axis.onChange([2 * start - end, 2 * end - start])}
        />
      )}
    </>
  );
}

function Tip({ item: { name, start, end, block } }: { item: Item }): ReactNode {
  const address = useAddressFormat();
  const call = (call: Block["made_by"]) => call && `${call.id} ${call.name} ${call.place ?? ""}`;
  return (
    <>
      <b>{name}</b> {block?.tensor}
      <Facts
        of={[
          ["Size", exactBytes(end - start)],
          ["From", `${address(start)} up to ${address(end)}`],
          ["State", block && `${ROLES[block.role][1]}, ${layoutName(block)}`],
          ["Made by", block && (call(block.made_by) ?? "outside the capture")],
          ["Last use", block && call(block.last_use)],
        ]}
      />
    </>
  );
}

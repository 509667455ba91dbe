/** The canvas of nodes and wires. */

import { useCallback } from "react";
import type { ReactNode } from "react";

import type { GraphOutline, GraphRows } from "../../api/generated/graph";
import { percent, plural } from "../../format";
import { useText } from "../../state/address";
import { follow } from "../../state/shared";
import { Plane } from "../../ui/plane/Plane";
import type { Frame, Point } from "../../ui/plane/Plane";
import type { Camera } from "./camera";
import { drawGraph, hitAt } from "./draw";
import { openFold, selectHere, shutFold, useGraphQuery, useSwitches } from "./settings";
import { foldName, tensorText, timeOf, unwired } from "./words";

interface Props {
  outline: GraphOutline;
  rows: GraphRows;
  camera: Camera;
}

export function Picture({ outline, rows, camera }: Props): ReactNode {
  const [{ op }, isOn, [search]] = [useGraphQuery(), useSwitches(), useText("search")];
  const [showsCritical, dimsWires, isSearching] = [isOn("critical"), isOn("dim"), !!search.trim()];
  const hottest = isOn("plain") ? null : (outline.slowest[0]?.time.micros ?? null);
  const { selected, gutter_lanes: gutterLanes } = outline;
  const draw = useCallback(
    (context: CanvasRenderingContext2D, frame: Frame) => {
      const marks = { selected, hottest, showsCritical, dimsWires, isSearching };
      drawGraph(context, frame, { rows, gutterLanes, ...marks });
    },
    [rows, gutterLanes, selected, hottest, showsCritical, dimsWires, isSearching],
  );
  const tip = (point: Point, frame: Frame): ReactNode => {
    const hit = hitAt(point, frame, rows);
    if (!hit) return null;
    if ("band" in hit) return `Operations ${hit.band.first}–${hit.band.last}. Click to fold`;
    const { id, name, fold, time, output } = hit.node;
    const inputs = unwired(hit.node);
    return (
      <>
        <b>{fold ? foldName(fold) : `${id} ${name}`}</b>
        {fold && (
          <p>
            {plural(time.operations, "operation")}, {fold.first}–{fold.last}, from {name}
          </p>
        )}
        {time.micros !== null && (
          <p>
            {timeOf(time)} on the {outline.clock}, {percent(time.percent)}
          </p>
        )}
        {output && <p>{`Tensor ${output.id}: ${tensorText(output)}`}</p>}
        {inputs && <p>Inputs with no wire: {inputs}</p>}
        {fold && <p className="quiet">Click to open</p>}
        {hit.onTensor && id === op && <p className="quiet">Click to follow the tensor</p>}
      </>
    );
  };
  const onPick = (point: Point, frame: Frame) => {
    const hit = hitAt(point, frame, rows);
    if (!hit) selectHere(null, outline);
    else if ("band" in hit) shutFold(hit.band, op);
    else if (hit.node.fold) openFold(hit.node.fold);
    else if (hit.onTensor && hit.node.id === op) follow({ tensor: hit.node.output?.id });
    else selectHere(hit.node.id, outline);
  };
  return (
    <Plane
      label="Graph"
      x={camera.x}
      y={camera.y}
      zooms="both"
      scrolls
      {...{ draw, tip, onPick }}
    />
  );
}

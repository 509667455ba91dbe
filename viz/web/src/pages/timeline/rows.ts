/** Where each node, RISC and lane lies, in pixels from the top. */

import type { Place, TrackRows } from "../../api/generated/timeline";

export const NODE_HEAD = 18;
const LANE = 16;
/** Firmware and kernel zones only frame the others. */
const FRAME_LANE = 4;
const TRACK_GAP = 3;

export interface LaneRow {
  lane: number;
  top: number;
  height: number;
  /** It is a kernel zone with nothing inside, and so what there is to see. */
  isBareKernel: boolean;
}

export interface TrackRow {
  /** Its position among all tracks. */
  index: number;
  track: TrackRows;
  /** A heading with the node's name lies above it. */
  startsNode: boolean;
  top: number;
  bottom: number;
  lanes: LaneRow[];
}

export function placeName({ chip, x, y }: Place, chips: number): string {
  return chips > 1 ? `Chip ${chip} (${x},${y})` : `Node (${x},${y})`;
}

export function layOut(tracks: TrackRows[], risc: string): TrackRow[] {
  const rows: TrackRow[] = [];
  let y = 0;
  for (const [index, track] of tracks.entries()) {
    if (risc && track.risc !== risc) continue;
    const before = rows.at(-1)?.track.place;
    const startsNode = !before || placeName(before, 2) !== placeName(track.place, 2);
    if (startsNode) y += NODE_HEAD;
    const [top, lanes] = [y, [] as LaneRow[]];
    const add = (height: number, isBareKernel = false) => {
      lanes.push({ lane: track.first_lane + lanes.length, top: y, height, isBareKernel });
      y += height;
    };
    if (track.firmware) add(track.kernel || track.depths ? FRAME_LANE : LANE);
    if (track.kernel) add(track.depths ? FRAME_LANE : LANE, !track.depths);
    for (let depth = 0; depth < track.depths + Number(track.marks); depth++) add(LANE);
    y += TRACK_GAP;
    rows.push({ index, track, startsNode, top, bottom: y, lanes });
  }
  return rows;
}

export function rowsBetween(rows: TrackRow[], top: number, bottom: number): TrackRow[] {
  return rows.filter((row) => row.bottom > top && row.top - NODE_HEAD < bottom);
}

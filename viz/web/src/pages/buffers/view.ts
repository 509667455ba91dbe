/** What the address says about the page. */

import { useMemo } from "react";

import type { Memory, Only, MapOutline, Ranking } from "../../api/generated/buffers";
import { count, hex } from "../../format";
import { setParams, useChoice, useFlag, useNumber } from "../../state/address";

/** The parameters by which every route knows the map. */
export interface MapName {
  memory: Memory;
  device: number;
  first: number | null;
  last: number | null;
  to_scale: boolean;
}

export interface View {
  layout: boolean;
  late: boolean;
  top: Ranking | "";
  topCount: number;
  only: Only | "";
  merge: boolean;
  decimal: boolean;
  panes: "both" | "map" | "table";
}

export const TOP_COUNTS = ["5", "10", "20", "50"] as const;

export function useView(): View {
  const rankings = ["largest", "idle", "fullest", "device_time", "gap"] as const;
  const [top] = useChoice("top", ["", ...rankings, "dram_percent", "flops_percent"]);
  const topCount = Number(useChoice("n", ["10", ...TOP_COUNTS])[0]);
  const [only] = useChoice("only", ["", "late", "temporary", "unread", "peak"]);
  const [panes] = useChoice("show", ["both", "map", "table"]);
  const [[layout], [merge], [decimal]] = [useFlag("layout"), useFlag("merge"), useFlag("decimal")];
  const late = useNumber("late")[0] !== 0;
  return useMemo(
    () => ({ layout, late, top, topCount, only, merge, decimal, panes }),
    [layout, late, top, topCount, only, merge, decimal, panes],
  );
}

export function addressText(address: number, decimal: boolean): string {
  return decimal ? count(address) : hex(address);
}

export function showMap(memory: Memory, device: number | null): void {
  setParams({ memory, device }, { push: true });
}

/** Names the map too, which would otherwise be chosen anew when the following ends. */
export function followBuffer({ memory, device, devices }: MapOutline, buffer: number): void {
  const where = { memory, device: devices.length > 1 ? device : null };
  const y = new URLSearchParams(location.search).get("y");
  setParams({ ...where, y, buffer, tensor: null }, { push: true });
}

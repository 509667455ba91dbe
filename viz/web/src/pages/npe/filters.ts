/** The page's filters, which the address holds. */

import { useMemo } from "react";

import { useApi } from "../../api/client";
import type { Query } from "../../api/client";
import type { ChosenTraffic } from "../../api/generated/npe";
import { setParams, useParams } from "../../state/address";
import { NOCS, partsOf, placeOf } from "./places";

/** A timeline, and perhaps filters and steps. */
export type View = Query<"npe/survey">;

const NAMES = ["noc", "chip", "type", "fabric", "node", "link", "zone"] as const;

/** A parameter that must be a whole number, and is otherwise taken as absent. */
export function wholeIn(params: URLSearchParams, name: string): number | null {
  const text = params.get(name) ?? "";
  return /^\d{1,9}$/.test(text) ? Number(text) : null;
}

export function useFilters(): View {
  const params = useParams();
  const noc = NOCS[wholeIn(params, "noc") ?? -1];
  const [chip, node, link] = ["chip", "node", "link"].map((name) => wholeIn(params, name));
  const [type, zone] = ["type", "zone"].map((name) => params.get(name) || null);
  const fabric = (["only", "none"] as const).find((choice) => choice === params.get("fabric"));
  return useMemo(
    () => ({ noc, chip, node, link, zone, fabric, event_type: type }),
    [noc, chip, node, link, zone, fabric, type],
  );
}

/** Completes "Hottest", and is empty without a filter. */
export function scopeInWords({ noc, chip, ...others }: View): string {
  const places = [noc && `NoC ${NOCS.indexOf(noc)}`, chip != null && `chip ${chip}`];
  const where = places.filter(Boolean).join(" of ");
  return hasFilters(others) ? " under these filters" : where && ` on ${where}`;
}

export function hasFilters(filters: View): boolean {
  return Object.values(filters).some((value) => value != null);
}

/** The traffic that passes the filters, over the whole run. */
export function useTraffic(timeline: View): ChosenTraffic | undefined {
  return useApi("npe/traffic", { ...timeline, ...useFilters() }).data;
}

/** Drops the selected transfer, and a link or node that the new NoC or chip does not have. */
export function setFilter(name: string, value: string, { link, node }: View): void {
  const lacks = (its: { noc?: number; chip: number }) =>
    value !== "" && (name === "noc" || name === "chip") && `${its[name] ?? value}` !== value;
  const ofLink = link == null ? undefined : partsOf(link);
  setParams(
    {
      [name]: value,
      transfer: null,
      link: ofLink && !lacks({ noc: ofLink.noc, ...placeOf(ofLink.node) }) ? link : null,
      node: node != null && !lacks(placeOf(node)) ? node : null,
    },
    { push: true },
  );
}

export function clearFilters(): void {
  const cleared = Object.fromEntries(NAMES.map((name) => [name, null]));
  setParams({ ...cleared, transfer: null }, { push: true });
}

/** Lists the transfers on a link or a node, or with neither, all again. */
export function pickPlace({ node, link }: { node?: number; link?: number }): void {
  const tab = (node ?? link) === undefined ? {} : { tab: "transfers" };
  setParams({ node, link, transfer: null, ...tab }, { push: true });
}

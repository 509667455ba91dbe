/**
 * What a link carries from page to page. Every link, tab and key gets it through `addressOf`.
 *
 * It comes from four places, each of which overrides the one before: the address, what the page
 * shows, the `About` around the link, and the link's own parameters.
 */

import { createContext, useEffect, useId, useSyncExternalStore } from "react";

import type { Memory } from "../api/generated/context";
import type { Params } from "./address";

/** One memory of one device. */
export type Bank = { memory?: Memory | null; device?: number | null };
/** Null says that there is none, and so drops the address's. */
export type Shown = Bank & { launch?: number | null };

/** Leaves the choice to the page that is opened. */
export const ANY_BANK = { memory: null, device: null };

const OF_A_RANK = ["tensor", "buffer", "memory", "device", "launch"];
const OF_A_REPORT = ["rank", "first", "last", ...OF_A_RANK];
/** The part of the run that Buffers, Graph and Timeline have in view. */
const ZOOMS = ["x", "y", "view", "time", "rows"];
const DRAWS_A_BANK = /^\/(buffers|operations\/)/;

/** What loses its meaning when a parameter gets another value. */
function outdatedBy(name: string, value: string, path: string): string[] {
  // On other pages `view` names a tab.
  const zooms = ZOOMS.filter((zoom) => zoom !== "view" || path.endsWith("/graph"));
  switch (name) {
    case "report":
      return OF_A_REPORT;
    case "rank":
      return [...OF_A_RANK, ...zooms, "op", "at"];
    case "first":
    case "last":
      return value === "" ? zooms : [...zooms, "launch"];
    case "memory":
    case "device":
      return ["y", "at"];
    case "tensor":
    case "buffer":
      return value === "" ? ["touching"] : [];
    case "row":
    case "call":
    case "file":
      return value === "" ? [] : ["launch"];
    default:
      return [];
  }
}

/** The changes, and the removal of all that they outdate. */
export function withOutdated(changes: Params, path: string, current: URLSearchParams): Params {
  const outdated = Object.entries(changes).flatMap(([name, value]) => {
    const text = value === false ? "" : String(value ?? "");
    return text === (current.get(name) ?? "") ? [] : outdatedBy(name, text, path);
  });
  return { ...Object.fromEntries(outdated.map((name) => [name, null])), ...changes };
}

let shown: Record<string, Shown> = {};
const listeners = new Set<() => void>();

function show(id: string, what: Shown | null): void {
  const others = Object.entries(shown).filter(([other]) => other !== id);
  shown = Object.fromEntries(what ? [...others, [id, what]] : others);
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Tells the links what the page shows, where the address leaves that open or names it otherwise. */
export function useShowing({ memory, device, launch }: Shown): void {
  const id = useId();
  useEffect(() => {
    show(id, { memory, device, launch });
    return () => show(id, null);
  }, [id, memory, device, launch]);
}

/** Renders again when the page shows something else. */
export function useShown(): void {
  useSyncExternalStore(subscribe, () => shown);
}

/** The bank that the links inside are about, on a page that speaks of several. */
export const About = createContext<Bank>({});

/** What a link to `path` takes along from the page whose address is `current`. */
export function carriedTo(path: string, current: URLSearchParams, about: Bank): Params {
  const carried: Params = {};
  for (const name of ["report", ...OF_A_REPORT]) carried[name] = current.get(name);
  for (const [name, value] of [...Object.values(shown), about].flatMap(Object.entries<unknown>)) {
    // A bank that the user did not choose should not outlast the page that it leads to.
    const isWanted = name === "launch" || DRAWS_A_BANK.test(path);
    if (isWanted && value !== undefined) carried[name] = value as Params[string];
  }
  return carried;
}

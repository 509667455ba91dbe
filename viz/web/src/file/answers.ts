/** The answers that `ttl-trace export --format html` has recorded in this file. */

import { windowOf, subtotalOf } from "./tables";
import type { Table } from "./tables";

/** `Heading` in the server's `page_file`. */
export interface Heading {
  page: "Kernel" | "Performance";
  report: string;
  holds: string;
  start: Record<string, string>;
  version: string;
}

interface Index {
  heading: Heading;
  /** An address leads to the part, and the answer's place in it. */
  places: Record<string, [number, number]>;
}

const TABLES = ["kernel/launches", "kernel/operations", "performance/rows", "performance/stacked"];
/** What chooses among a table's rows, and so is no part of its address. */
const WITHIN_A_TABLE = "offset limit sort descending search only like min_us max_us row find";

const NOT_HELD =
  "This file does not hold that part of the run. Go back, or open the run itself with " +
  "`ttl-trace serve`";

const parts = new Map<number, Promise<unknown>>();
let places: Index["places"] = {};

function part(number: number): Promise<unknown> {
  const unpack = () => {
    const text = document.querySelectorAll("script[type='application/gzip']")[number]?.textContent;
    const letters = atob(text ?? "");
    const bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
    const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(json).json();
  };
  const unpacked = parts.get(number) ?? unpack();
  parts.set(number, unpacked);
  return unpacked;
}

export async function readIndex(): Promise<Heading> {
  const index = (await part(0)) as Index;
  places = index.places;
  return index.heading;
}

function keyOf(route: string, query: URLSearchParams): string {
  const pairs = [...query].toSorted(([a], [b]) => (a < b ? -1 : 1));
  return `${route}?${pairs.map((pair) => pair.join("=")).join("&")}`;
}

/** Whether there is an answer to this request. `search` is as in an address. */
export function holds(route: string, search: string): boolean {
  return keyOf(route, new URLSearchParams(search)) in places;
}

async function recorded(route: string, query: URLSearchParams): Promise<unknown> {
  const place = places[keyOf(route, query)];
  if (!place) throw new Error(NOT_HELD);
  const answer = ((await part(place[0])) as { failure?: string }[])[place[1]];
  if (answer?.failure) throw new Error(answer.failure);
  return answer;
}

/** What the server would answer at this address. */
export async function answerAt(address: string): Promise<unknown> {
  const { pathname, searchParams: query } = new URL(address, "file:///");
  const route = pathname.replace("/api/", "");
  const isSubtotal = route === "performance/matched";
  if (!isSubtotal && !TABLES.includes(route)) return recorded(route, query);
  const rest = new URLSearchParams(query);
  WITHIN_A_TABLE.split(" ").forEach((name) => rest.delete(name));
  const table = (await recorded(isSubtotal ? "performance/rows" : route, rest)) as Table;
  return isSubtotal ? subtotalOf(table, query) : windowOf(table, query);
}

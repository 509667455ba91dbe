/** Uploads and syncs. They go on while the tab shows another page. */

import { useSyncExternalStore } from "react";

import { post, reloadCatalog } from "../../api/change";
import { ownHeaders, queryClient, refusal } from "../../api/client";
import type { Limits, Listing, Uploaded } from "../../api/generated/catalog";
import type { Remote, SyncEvent } from "../../api/generated/ssh";
import { bytes, count, plural } from "../../format";
import { toSearch } from "../../state/address";
import { IS_HOSTED, ROOT, withinApp } from "../../state/root";
import type { Parcel } from "./files";
import { select } from "./selection";

export interface Outcome {
  /** The stored copy. */
  id: string;
  summary: string;
  warnings: { message: string }[];
}

export interface Transfer {
  key: number;
  name: string;
  /** What is going on while there are no bytes to count. */
  step: string;
  progress?: { done: number; total: number };
  outcome?: Outcome;
  error?: Error;
  /** Cancels it if it is running, and takes it off the list. */
  dismiss: () => void;
}

type Work = (update: (change: Partial<Transfer>) => void, signal: AbortSignal) => Promise<Outcome>;

let transfers: Transfer[] = [];
let lastKey = 0;
const listeners = new Set<() => void>();

function publish(next: Transfer[]): void {
  transfers = next;
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useTransfers(): Transfer[] {
  return useSyncExternalStore(subscribe, () => transfers);
}

function isRunning({ outcome, error }: Transfer): boolean {
  return !outcome && !error;
}

addEventListener("beforeunload", (event) => transfers.some(isRunning) && event.preventDefault());

/** Resolves to whether it succeeded. */
async function start(name: string, step: string, work: Work): Promise<boolean> {
  const [key, abort] = [++lastKey, new AbortController()];
  const update = (change: Partial<Transfer>) =>
    publish(transfers.map((each) => (each.key === key ? { ...each, ...change } : each)));
  const dismiss = () => {
    abort.abort();
    publish(transfers.filter((each) => each.key !== key));
  };
  // A failure stays until it has been read; a success has its row in the table.
  const kept = transfers.filter((each) => isRunning(each) || (each.error && each.name !== name));
  publish([...kept, { key, name, step, dismiss }]);
  try {
    const outcome = await work(update, abort.signal);
    await reloadCatalog();
    const [[, listing] = []] = queryClient.getQueriesData<Listing>({ queryKey: ["catalog/list"] });
    const ids = listing?.copies.find((copy) => copy.id === outcome.id)?.default;
    if (ids && withinApp(location.pathname) === "/reports") select(ids);
    update({ outcome });
    return true;
  } catch (error) {
    update({ error: error as Error });
    return false;
  }
}

export function fail(name: string, error: Error): Promise<boolean> {
  return start(name, "", () => Promise.reject(error));
}

/** A browser has six connections to a server, and the page needs some of them to go on working. */
const MOST_AT_ONCE = 3;
const sending = new Set<Promise<unknown>>();

async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  while (sending.size >= MOST_AT_ONCE) await Promise.race(sending).catch(() => null);
  const done: Promise<T> = work().finally(() => sending.delete(done));
  sending.add(done);
  return done;
}

export function upload({ name, entries, body }: Parcel, limits: Limits): Promise<boolean> {
  if (body.size > limits.bytes || entries > limits.entries) {
    const most = `${bytes(limits.bytes)} and ${count(limits.entries)} files`;
    const advice = `Open it ${IS_HOSTED ? "on your own machine" : "where it lies"}, with \`ttl-trace serve --path\``;
    return fail(name, new Error(`An upload may hold ${most}. ${advice}`));
  }
  // Unlike fetch, this tells how much has been sent.
  const send: Work = (update, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open("POST", `${ROOT}/api/catalog/upload${toSearch({ name })}`);
      Object.entries(ownHeaders()).forEach((header) => request.setRequestHeader(...header));
      request.upload.onprogress = ({ loaded, total }) =>
        update({ progress: { done: loaded, total } });
      request.upload.onload = () => update({ step: "Unpacking…", progress: undefined });
      request.onload = () => {
        const { status, responseText: text } = request;
        if (status !== 200)
          reject(refusal(status, request.getResponseHeader("content-type"), text));
        else resolve({ ...(JSON.parse(text) as Uploaded), summary: "Uploaded" });
      };
      request.onerror = request.onabort = () => {
        const advice = "Check that the server is running, and that no file is still being written";
        reject(new Error(`The upload broke off, and nothing was stored. ${advice}`));
      };
      signal.addEventListener("abort", () => request.abort());
      request.send(body);
    });
  return start(name, "Starting…", (update, signal) => inTurn(() => send(update, signal)));
}

export function describe({ user, host, path }: Remote): string {
  return `${user ? `${user}@` : ""}${host}:${path}`;
}

export function sync(remote: Remote): Promise<boolean> {
  return start(describe(remote), "Looking for changes…", async (update, signal) => {
    for await (const line of lines(await post("ssh/sync", remote, signal))) {
      const event: SyncEvent = JSON.parse(line);
      if ("error" in event) throw new Error(event.error);
      if ("progress" in event) update(event);
      if ("done" in event) {
        const { copied_files, copied_bytes, unchanged_files, removed_files } = event.done;
        const copied = `Copied ${plural(copied_files, "file")} (${bytes(copied_bytes)})`;
        const rest = `${count(unchanged_files)} unchanged, ${count(removed_files)} removed`;
        return { ...event.done, summary: `${copied}, ${rest}` };
      }
    }
    throw new Error("The server stopped before the sync was done. Any earlier copy is unchanged.");
  });
}

/** They end where the connection does. */
async function* lines(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const chunk = await reader?.read().catch(() => undefined);
    if (!chunk || chunk.done) return;
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop() ?? "";
    yield* whole;
  }
}

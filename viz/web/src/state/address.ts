/** The address holds the view, so that links and Back work. */

import type { Dispatch, SetStateAction } from "react";
import { useCallback, useEffect, useMemo, useState } from "react";
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";

import { carriedTo, withOutdated } from "./carried";
import type { Bank } from "./carried";
import { ROOT, withinApp } from "./root";

type Value = string | number | boolean;
/** Null, false and the empty string leave a parameter out; an array repeats it. */
export type Params = Record<string, Value | readonly Value[] | null | undefined>;

export function toSearch(params: Params, base = new URLSearchParams()): string {
  const search = new URLSearchParams(base);
  for (const [name, value] of Object.entries(params)) {
    search.delete(name);
    for (const item of [value ?? []].flat()) {
      if (item !== false && item !== "") search.append(name, String(item));
    }
  }
  return search.size ? `?${search}` : "";
}

/** The path of this page, without the sub-path that a proxy puts before it. */
export function usePath(): string {
  return withinApp(usePathname());
}

let lastMove = "";
// The router announces its own moves under the latter two names. These listen before it does.
for (const type of ["popstate", "pushState", "replaceState"]) {
  addEventListener(type, () => (lastMove = type));
}

/** Whether Back or Forward led to this address. */
export function isRevisit(): boolean {
  return lastMove === "popstate";
}

export function useParams(): URLSearchParams {
  const search = useSearch();
  return useMemo(() => new URLSearchParams(search), [search]);
}

/** Changes this page's address. Only with `push` does Back undo it. */
export function setParams(params: Params, { push = false } = {}): void {
  const current = new URLSearchParams(location.search);
  const search = toSearch(withOutdated(params, location.pathname, current), current);
  if (search !== location.search) navigate(location.pathname + search, { replace: !push });
}

/** The address of a page, with all that a link carries there from this one. */
export function addressOf(path: string, params: Params = {}, about: Bank = {}): string {
  const carried = toSearch(carriedTo(path, new URLSearchParams(location.search), about));
  const base = new URLSearchParams(carried);
  return ROOT + path + toSearch(withOutdated(params, path, base), base);
}

export function goTo(path: string, params: Params = {}): void {
  navigate(addressOf(path, params));
}

export function useText(name: string): [string, (value: string | null) => void] {
  const set = useCallback((value: string | null) => setParams({ [name]: value }), [name]);
  return [useParams().get(name) ?? "", set];
}

/**
 * A parameter that a drag changes faster than browsers let the address change. Gives its text, and
 * the value that is still on its way there with its setter. `write` must keep its identity.
 */
export function useDragged<T>(
  name: string,
  write: (value: T) => string | null,
): [string, T | null, Dispatch<SetStateAction<T | null>>] {
  const [text, setText] = useText(name);
  const [moving, setMoving] = useState<T | null>(null);
  // A link or Back overrides a move that has not reached the address yet.
  const [seen, setSeen] = useState(text);
  if (seen !== text) {
    setSeen(text);
    setMoving(null);
  }
  useEffect(() => {
    if (!moving) return;
    const timer = setTimeout(() => {
      setText(write(moving));
      setMoving(null);
    }, 200);
    return () => clearTimeout(timer);
  }, [moving, write, setText]);
  return [text, moving, setMoving];
}

export function useNumber(name: string): [number | null, (value: number | null) => void] {
  const [text, setText] = useText(name);
  const set = useCallback((value: number | null) => setText(value?.toString() ?? null), [setText]);
  return [text !== "" && Number.isFinite(Number(text)) ? Number(text) : null, set];
}

export function useFlag(name: string): [boolean, (value: boolean) => void] {
  const [text, setText] = useText(name);
  const set = useCallback((value: boolean) => setText(value ? "1" : null), [setText]);
  return [text === "1", set];
}

/** One of `choices`; the first unless the address names another. */
export function useChoice<const T extends string>(
  name: string,
  choices: readonly [T, ...T[]],
): [T, (value: T) => void] {
  const [text, setText] = useText(name);
  return [choices.find((choice) => choice === text) ?? choices[0], setText];
}

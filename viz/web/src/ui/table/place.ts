/** Back and Forward return to where a list was scrolled. */

import { useLayoutEffect, useRef, useState } from "react";
import type { RefObject } from "react";

import { isRevisit } from "../../state/address";

const MOST_KEPT = 200;

const places = new Map<string, number>();

interface Place {
  onScroll: () => void;
  /** Whether the list was put back where it was, and so should not be moved to a marked row. */
  isRestored: RefObject<boolean>;
}

/** `list` changes with the rows, which are scrolled to their top unless they are revisited. */
export function usePlace(
  scroller: RefObject<HTMLElement | null>,
  list: string,
  isLoaded: boolean,
): Place {
  const [page] = useState(
    () => location.pathname + new URLSearchParams(location.search).get("report"),
  );
  const key = page + list;
  const [pending, isRestored] = [useRef<number>(undefined), useRef(false)];
  useLayoutEffect(() => {
    pending.current = isRevisit() ? places.get(key) : undefined;
    isRestored.current = pending.current !== undefined;
    scroller.current?.scrollTo({ top: 0 });
  }, [key, scroller, pending, isRestored]);
  useLayoutEffect(() => {
    if (!isLoaded || pending.current === undefined) return;
    scroller.current?.scrollTo({ top: pending.current });
    pending.current = undefined;
  }, [key, isLoaded, scroller, pending]);
  const onScroll = () => {
    if (pending.current !== undefined || !scroller.current) return;
    places.delete(key);
    places.set(key, scroller.current.scrollTop);
    if (places.size > MOST_KEPT) places.delete(places.keys().next().value ?? "");
  };
  return { onScroll, isRestored };
}

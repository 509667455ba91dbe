/** The step that is shown, its movement, and the fetching that keeps up with it. */

import { keepPreviousData, useIsFetching, useQuery } from "@tanstack/react-query";
import { useCallback, useEffect, useEffectEvent, useRef, useState } from "react";

import { queryClient, queryOptions, useSelectionParams } from "../../api/client";
import type { Route } from "../../api/client";
import type { LinkFrame, TimelineSummary } from "../../api/generated/npe";
import { setParams, useParams } from "../../state/address";
import type { Params } from "../../state/address";
import { wholeIn } from "./filters";
import type { View } from "./filters";

/** They count steps a second. */
export const SPEEDS = [2, 10, 30, 100, 1000, 10_000];
/** Scrubbing fetches many windows, which must not pile up. */
const KEPT_MS = 5000;

export interface Playhead {
  /** Null while a stretch of the run is shown instead. */
  step: number | null;
  seek: (step: number | null) => void;
  isPlaying: boolean;
  toggle: () => void;
  speed: number;
  setSpeed: (speed: number) => void;
}

export function usePlayhead(steps: number): Playhead {
  const addressed = wholeIn(useParams(), "step");
  // Browsers let the address change only so often, so it gets a step once that stands still.
  const [moving, setMoving] = useState<{ step: number | null } | null>(null);
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(SPEEDS.find((speed) => steps / speed <= 40) ?? 10_000);
  const wanted = moving ? moving.step : addressed;
  const step = wanted === null ? null : Math.max(0, Math.min(steps - 1, wanted));

  useEffect(() => {
    if (!moving || isPlaying) return;
    const timer = setTimeout(() => {
      setParams({ step });
      setMoving(null);
    }, 200);
    return () => clearTimeout(timer);
  }, [moving, step, isPlaying]);

  const advance = useEffectEvent((by: number) => {
    const next = (step ?? 0) + by;
    setMoving({ step: next });
    if (next >= steps - 1) setPlaying(false);
  });
  useEffect(() => {
    if (!isPlaying) return;
    let [owed, last] = [0, performance.now()];
    let request = requestAnimationFrame(function tick(now) {
      // A tab that was hidden goes on where it was.
      owed += (Math.min(250, Math.max(0, now - last)) * speed) / 1000;
      last = now;
      if (owed >= 1) advance(Math.floor(owed));
      owed %= 1;
      request = requestAnimationFrame(tick);
    });
    return () => cancelAnimationFrame(request);
  }, [isPlaying, speed]);

  const seek = useCallback((step: number | null) => {
    setPlaying(false);
    setMoving({ step });
  }, []);
  const toggle = () => {
    if (!isPlaying && (step === null || step === steps - 1)) setMoving({ step: 0 });
    setPlaying(!isPlaying);
  };
  return { step, seek, isPlaying, toggle, speed, setSpeed };
}

/** The step's frame or, until that has come, the nearest of the last window. */
export function useFrame(
  view: View,
  { steps, window_steps: size }: TimelineSummary,
  step: number | null,
): { data: LinkFrame | undefined; error: Error | null } {
  const selection = useSelectionParams();
  const windowAt = (from: number) => ({
    ...queryOptions("npe/frames", { ...selection, ...(view as Params), from, to: from + size }),
    gcTime: KEPT_MS,
  });
  const wanted = step === null ? null : step - (step % size);
  const [asked, setAsked] = useState(wanted);
  const query = useQuery({
    ...windowAt(asked ?? 0),
    enabled: asked !== null,
    placeholderData: keepPreviousData,
  });
  // One request at a time: if each new one cancelled the last, a quick hand would see none.
  if (asked !== wanted && !query.isFetching) setAsked(wanted);

  const prefetch = useEffectEvent((from: number) => void queryClient.prefetchQuery(windowAt(from)));
  const hasArrived = query.isSuccess && !query.isPlaceholderData;
  const next = step !== null && hasArrived && asked === wanted ? (asked ?? 0) + size : steps;
  useEffect(() => {
    if (next < steps) prefetch(next);
  }, [next, steps]);

  const frames = step === null ? undefined : query.data;
  const offset = Math.max(0, (step ?? 0) - (frames?.[0]?.step ?? 0));
  return { data: frames?.[offset] ?? frames?.at(-1), error: query.error };
}

/** Follows `value` a few times a second, and only once these routes have answered. */
export function useTrailing<T>(value: T, routes: readonly Route[]): T {
  const isBusy = useIsFetching({
    predicate: (query) => routes.includes(query.queryKey[0] as Route),
  });
  const [held, setHeld] = useState(value);
  const movedAt = useRef(0);
  useEffect(() => {
    if (isBusy || held === value) return;
    const move = () => {
      movedAt.current = performance.now();
      setHeld(value);
    };
    const timer = setTimeout(move, movedAt.current + 200 - performance.now());
    return () => clearTimeout(timer);
  }, [isBusy, held, value]);
  return held;
}

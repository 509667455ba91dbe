import { useEffect, useEffectEvent } from "react";
import type { RefObject } from "react";

/**
 * Listens on an element, or else on the window. Unlike React's own wheel listener it is not
 * passive, so it can keep the page from scrolling.
 */
export function useListener<Name extends keyof GlobalEventHandlersEventMap>(
  name: Name,
  handler: (event: GlobalEventHandlersEventMap[Name]) => void,
  element?: RefObject<GlobalEventHandlers | null>,
): void {
  const onEvent = useEffectEvent(handler);
  useEffect(() => {
    const target: GlobalEventHandlers | null = element ? element.current : window;
    const listener: typeof handler = (event) => onEvent(event);
    target?.addEventListener(name, listener, { passive: false });
    return () => target?.removeEventListener(name, listener);
  }, [name, element]);
}

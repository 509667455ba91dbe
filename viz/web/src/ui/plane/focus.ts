import { useEffect } from "react";
import type { RefObject } from "react";

/** On a page that is all plane, the plane's keys work without a click first. */
export function useFocusedPlane(holder: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const isTyping = document.activeElement?.matches("input, select");
    if (!isTyping) holder.current?.querySelector<HTMLElement>("[role=application]")?.focus();
  }, [holder]);
}

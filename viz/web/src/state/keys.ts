import { useListener } from "./events";

/** Single keys that work anywhere on the page, unless the user is typing. */
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  useListener("keydown", (event) => {
    const isTyping =
      event.target instanceof Element &&
      event.target.closest(
        "input:not([type=checkbox], [type=range]), select, textarea, dialog[open]",
      );
    const action = actions[event.key];
    if (!action || isTyping || event.defaultPrevented) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

/** Light or dark: the system's, until the user chooses. */

import { useMemo, useSyncExternalStore } from "react";

type Theme = "light" | "dark";

const KEY = "theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const listeners = new Set<() => void>();

function wanted(): Theme {
  const chosen = localStorage.getItem(KEY);
  return chosen === "dark" || (chosen !== "light" && systemIsDark.matches) ? "dark" : "light";
}

/** The page's own. Asking the system while rendering can run ahead of its event, and swallow it. */
function current(): Theme {
  return document.documentElement.dataset.theme === "dark" ? "dark" : "light";
}

function apply(): void {
  document.documentElement.dataset.theme = wanted();
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

apply();
systemIsDark.addEventListener("change", apply);

export function toggleTheme(): void {
  localStorage.setItem(KEY, current() === "dark" ? "light" : "dark");
  apply();
}

export function useTheme(): Theme {
  return useSyncExternalStore(subscribe, current);
}

/** The value of a token of `tokens.css`, such as `colors("accent")`. */
export type Colors = (token: string) => string;

export function useColors(): Colors {
  const theme = useTheme();
  return useMemo(() => {
    const style = getComputedStyle(document.documentElement);
    const known: Record<string, string> = {};
    return (token) => (known[theme + token] ??= style.getPropertyValue(`--${token}`).trim());
  }, [theme]);
}

const SERIES = 8;

/** The token for the n-th of several things, or for a name, which gets the same one everywhere. */
export function series(key: number | string): string {
  const hash = (text: string) =>
    [...text].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) >>> 0, 7);
  return `series-${(typeof key === "number" ? key : hash(key)) % SERIES}`;
}

/** The pages. Each folder of `pages/` describes its own in `page.ts`. */

import type { ComponentType } from "react";

import type { PartKind } from "../api/generated/catalog";

export interface PageEntry {
  /** Its place among the tabs, from 1. */
  order: number;
  path: string;
  title: string;
  /** The page has something to show if the report has any of these; with none, always. */
  needs: PartKind[];
  /** It has a tab only where it has something to show. */
  isOccasional?: boolean;
  /** It comes from `lazy`, so that a page's code is fetched when it is opened. */
  component: ComponentType;
  /** Its own keys and what they do, for the help. */
  keys?: [string, string][];
}

export const PAGES = Object.values(
  import.meta.glob<PageEntry>("../pages/*/page.ts", { eager: true, import: "page" }),
).sort((a, b) => a.order - b.order);

export function hasContent(page: PageEntry, parts: PartKind[]): boolean {
  return page.needs.length === 0 || page.needs.some((kind) => parts.includes(kind));
}

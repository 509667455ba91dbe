/**
 * The reports whose links this tab was given. A hosted server lists another visitor's report only
 * to one who names it, and the tab should still offer it after a look at another.
 */

import { IS_HOSTED, ROOT } from "../state/root";

const KEY = `linked${ROOT}`;
const MOST = 50;
const ID = /[0-9a-f]{32,44}/g;

export function linkedReports(): string[] {
  if (!IS_HOSTED) return [];
  const ids = `${[...new URLSearchParams(location.search).values()]} ${sessionStorage.getItem(KEY)}`;
  const newest = [...new Set(ids.match(ID))].slice(0, MOST);
  sessionStorage.setItem(KEY, newest.join());
  return newest;
}

/**
 * The access token, moved out of the address so that a copied link does not give it away.
 *
 * Local storage shares it among this server's tabs. Unlike a cookie it belongs to one port, so
 * other servers on this host neither see nor replace it.
 */

import { ROOT } from "../state/root";

// Behind a proxy, other programs share our local storage.
const KEY = `token${ROOT}`;

const address = new URL(location.href);
const printed = address.searchParams.get("token");
if (printed !== null) {
  keepToken(printed);
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

export function keepToken(token: string): void {
  // Anything else is a stray from copying, and could not go into a header.
  localStorage.setItem(KEY, /[0-9a-f]{32}/.exec(token)?.[0] ?? "");
}

/** Read anew each time, since another tab may have brought the token of a restarted server. */
export function token(): string {
  return localStorage.getItem(KEY) ?? "";
}

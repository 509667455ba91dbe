/** Where the app lies, which behind a proxy is a sub-path. The server writes it into the page. */

const stated = document.querySelector<HTMLMetaElement>("meta[name=ttl-root]");

/** What comes before every path of the app. It has no slash at its end. */
export const ROOT = stated ? new URL(stated.content, location.href).pathname.slice(0, -1) : "";

/** Whether this is a team's server, where each visitor has reports of their own. */
export const IS_HOSTED = stated?.dataset.mode === "hosted";

/** An address's path as the app knows it, such as `/operations/12`. */
export function withinApp(pathname: string): string {
  return `${pathname}/`.startsWith(`${ROOT}/`) ? pathname.slice(ROOT.length) : pathname;
}

/** Whether this is one page in a file, with recorded answers in place of a server. */
export const IS_FILE: boolean = import.meta.env.IS_FILE;

import type { ReactNode } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";

import { classes } from "../format";
import { addressOf, goTo, toSearch, useText } from "../state/address";
import { useShown } from "../state/carried";
import { useKeys } from "../state/keys";
import { ROOT } from "../state/root";
import { JOINER, useCatalog, useSelectedReports } from "../state/shared";
import { Select } from "../ui/controls";
import { Help } from "./Help";
import { hasContent, PAGES } from "./pages";
import type { PageEntry } from "./pages";
import { RefreshButton } from "./RefreshButton";
import { ThemeButton } from "./ThemeButton";
import styles from "./TopBar.module.css";

export function TopBar({ current }: { current?: PageEntry }): ReactNode {
  const parts = useSelectedReports().flatMap((report) => report.parts);
  useShown();
  const byDigit = PAGES.slice(0, 10).map(({ path }, at) => [(at + 1) % 10, () => goTo(path)]);
  useKeys({ ...Object.fromEntries(byDigit), r: () => goTo("/reports") });
  return (
    <header className={styles.bar}>
      <b className={styles.name}>ttl-trace</b>
      <nav aria-label="Pages">
        {PAGES.filter((page) => !page.isOccasional || hasContent(page, parts)).map((page) => (
          <Link
            key={page.path}
            href={addressOf(page.path)}
            aria-current={page === current ? "page" : undefined}
            className={classes(!hasContent(page, parts) && styles.lacking)}
          >
            {page.title}
          </Link>
        ))}
      </nav>
      <ReportPicker path={current?.path ?? "/"} />
      <RefreshButton />
      <ThemeButton />
      <Help page={current} />
    </header>
  );
}

function ReportPicker({ path }: { path: string }): ReactNode {
  const [ids] = useText("report");
  const [listing, selected] = [useCatalog().data, useSelectedReports()];
  if (!listing?.reports.length) return null;
  const names = new Map(
    listing.reports.map(({ id, name, is_shared }) => [id, is_shared ? `${name} (shared)` : name]),
  );
  const pairs = [...new Set([ids, listing.default ?? ids])].filter((each) => !names.has(each));
  const nameOf = (pair: string) =>
    pair
      .split(JOINER)
      .flatMap((id) => names.get(id) ?? (id === ids ? selected.map(({ name }) => name) : []))
      .join(" + ") || "No report";
  const choices = [...pairs.map((pair) => [pair, nameOf(pair)] as const), ...names];
  const open = (report: string) => navigate(ROOT + path + toSearch({ report }));
  return <Select label="Report" value={ids} choices={choices} onChange={open} />;
}

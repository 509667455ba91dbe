import type { ReactNode } from "react";

import { PARTS } from "../../shell/parts";
import { useSelectedReports } from "../../state/shared";
import { Facts, Page, Section } from "../../ui/layout";

export default function OverviewPage(): ReactNode {
  const reports = useSelectedReports();
  return (
    <Page answer={<h1>{reports.map((report) => report.name).join(" + ")}</h1>}>
      <Section title="Loaded">
        <Facts
          of={reports.map(({ path, parts }) => [
            path,
            parts.map((kind) => PARTS[kind].name).join(", "),
          ])}
        />
      </Section>
    </Page>
  );
}

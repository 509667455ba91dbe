import type { ReactNode } from "react";

import { usePath } from "../../state/address";
import { PageLink } from "../../ui/links";
import { Empty } from "../../ui/states";
import { OneOperation } from "./OneOperation";
import { OperationList } from "./OperationList";
import { UnlistedErrors } from "./UnlistedErrors";

export default function OperationsPage(): ReactNode {
  const which = usePath().split("/")[2];
  if (!which) return <OperationList />;
  if (which === "unlisted") return <UnlistedErrors />;
  if (/^\d+$/.test(which)) return <OneOperation id={Number(which)} />;
  return (
    <Empty>
      This address names no operation. <PageLink to="/operations">See them all</PageLink>
    </Empty>
  );
}

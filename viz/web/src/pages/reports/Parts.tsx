import type { ReactNode } from "react";

import type { PartKind } from "../../api/generated/catalog";
import { PARTS } from "../../shell/parts";
import { Badge } from "../../ui/marks";

const SHORT: Partial<Record<PartKind, string>> = { noc: "NoC" };

export function Parts({ of }: { of: PartKind[] }): ReactNode {
  return of.map((kind) => (
    <Badge key={kind} title={PARTS[kind].name}>
      {SHORT[kind] ?? kind}
    </Badge>
  ));
}

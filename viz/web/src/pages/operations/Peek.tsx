/** One operation's call, beside the list. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import { Spacer, Toolbar } from "../../ui/layout";
import { OperationLink } from "../../ui/links";
import { Loaded } from "../../ui/states";
import { Faults } from "./Faults";
import { Arguments, Stack } from "./Invocation";
import { KernelLinks } from "./Kernels";

export function Peek({ id, onClose }: { id: number; onClose: () => void }): ReactNode {
  const one = useApi("operations/one", { id }, { keepPrevious: true });
  return (
    <>
      <Toolbar>
        <b>{one.data && <OperationLink id={one.data.id} name={one.data.name} />}</b>
        <Spacer />
        <button className="plain" aria-label="Close" onClick={onClose}>
          ×
        </button>
      </Toolbar>
      <Loaded query={one} what="the operation">
        {(one) => (
          <>
            <Faults faults={one.faults} />
            <KernelLinks id={one.id} />
            <Arguments of={one.arguments} />
            <Stack frames={one.stack} />
          </>
        )}
      </Loaded>
    </>
  );
}

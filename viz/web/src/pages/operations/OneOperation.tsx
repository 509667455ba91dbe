import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { Call, Memory, OperationView } from "../../api/generated/operations";
import { bytes, exactBytes, fileLine, seconds } from "../../format";
import { goTo, setParams, useChoice, useNumber, useParams } from "../../state/address";
import { useKeys } from "../../state/keys";
import { useRange } from "../../state/shared";
import { Select } from "../../ui/controls";
import { Page, Spacer, Toolbar } from "../../ui/layout";
import { PageLink } from "../../ui/links";
import { OriginBadge } from "../../ui/marks";
import { OutsideRange } from "../../ui/OutsideRange";
import { Loaded, Problem } from "../../ui/states";
import { CallTree } from "./CallTree";
import { CoresSection } from "./CoresSection";
import { Faults, useFailure } from "./Faults";
import { Arguments, Stack } from "./Invocation";
import { Kernels } from "./Kernels";
import { MemorySection } from "./map/MemorySection";
import { Operands } from "./Operands";
import styles from "./operations.module.css";
import { HeldText, IdleReshape, kernelTime, shortName } from "./parts";
import { Shardings } from "./Shardings";
import { Source, useFrameChoice } from "./Source";

/** How the page is set, which stays so from one operation to the next. */
const SETTINGS = "device memory stage extent at hex colour late on core inside".split(" ");

export function OneOperation({ id }: { id: number }): ReactNode {
  const [device] = useNumber("device");
  const one = useApi("operations/one", { id, device, ...useRange() }, { keepPrevious: true });
  if (one.error) {
    return (
      <Page>
        <Problem error={one.error} />
        <PageLink to="/operations">See the operations</PageLink>
      </Page>
    );
  }
  return (
    <Loaded query={one} what="the operation">
      {(one) => <Sections one={one} isCurrent={one.id === id} />}
    </Loaded>
  );
}

function Sections({ one, isCurrent }: { one: OperationView; isCurrent: boolean }): ReactNode {
  const fault = one.faults.shown.find((fault) => fault.failure);
  const { failure } = useFailure(fault);
  const [frame, chooseFrame] = useFrameChoice(one);
  const stack = one.stack.total > 0 ? one.stack : (one.faults.shown[0]?.stack ?? one.stack);
  const [named] = useChoice("memory", ["", "l1_small", "trace"]);
  const isOnlyInDram = one.l1?.[0].bytes === 0 && !!one.dram?.[0].bytes;
  const usual = failure?.memory ?? (isOnlyInDram ? "dram" : "l1");
  const memories: Memory[] = one.device.l1_small ? ["l1", "l1_small", "dram"] : ["l1", "dram"];
  for (const memory of [usual, named]) {
    if (memory && !memories.includes(memory)) memories.push(memory);
  }
  return (
    <Page
      answer={
        <div className={styles.stack}>
          <Title one={one} isCurrent={isCurrent} />
          <Figures one={one} />
          <OutsideRange id={one.id} />
          <Faults faults={one.faults} />
        </div>
      }
      aside={
        (stack.total > 0 || one.arguments.total > 0) && (
          <>
            <Stack frames={stack} files={one.source_files} chosen={frame} onChoose={chooseFrame} />
            <Arguments of={one.arguments} />
          </>
        )
      }
    >
      <MemorySection
        id={one.id}
        device={one.device.id}
        error={fault?.index}
        memories={memories}
        usual={usual}
      />
      <Kernels id={one.id} />
      <Operands one={one} />
      <CoresSection one={one} />
      <Shardings one={one} />
      <CallTree key={one.id} one={one} />
      <Source one={one} frame={frame} />
    </Page>
  );
}

function Title({ one, isCurrent }: { one: OperationView; isCurrent: boolean }): ReactNode {
  const params = useParams();
  const settings = Object.fromEntries(SETTINGS.map((name) => [name, params.get(name)]));
  // Until the operation that the address names has come, its neighbours are not known.
  const step = (to: Call | null) => () => to && isCurrent && goTo(`/operations/${to.id}`, settings);
  const [back, on] = [step(one.previous), step(one.next)];
  const up = () => goTo("/operations", { op: one.id });
  useKeys({ p: back, ArrowLeft: back, n: on, ArrowRight: on, u: up });
  const stepper = (label: string, to: Call | null, go: () => void, arrow: string) => (
    <button aria-label={label} title={to ? `${to.id} ${to.name}` : ""} disabled={!to} onClick={go}>
      {arrow}
    </button>
  );
  const { location: at } = one;
  return (
    <Toolbar>
      <span className={styles.steppers}>
        {stepper("Previous operation", one.previous, back, "←")}
        {stepper("Next operation", one.next, on, "→")}
      </span>
      <h1 title={one.name}>
        <span className="quiet">{one.id}</span> {shortName(one.name)}
      </h1>
      {at && (
        <span className="quiet" title={at.file}>
          {fileLine(at)}
        </span>
      )}
      <Times one={one} />
      {one.idle_reshape && <IdleReshape />}
      <OriginBadge origin={one.origin} />
      {one.devices.length > 1 && (
        <Select
          label="Device"
          value={String(one.device.id)}
          choices={one.devices.map(
            ([id, held]) => [String(id), `Device ${id}: ${bytes(held?.bytes)} of L1`] as const,
          )}
          onChange={(device) => setParams({ device })}
        />
      )}
      <Spacer />
      <span className={styles.links}>
        <span className="quiet">Show in</span>
        <PageLink to="/operations" params={{ op: one.id }}>
          List
        </PageLink>
        <PageLink to="/buffers" params={{ op: one.id }}>
          Buffers
        </PageLink>
        <PageLink to="/graph" params={{ op: one.id }}>
          Graph
        </PageLink>
      </span>
    </Toolbar>
  );
}

function Times({ one: { id, host_seconds: host } }: { one: OperationView }): ReactNode {
  const device = useApi("operations/kernels", { id }).data?.time;
  const times = [
    device && `${kernelTime(device)} on the device`,
    host && `${seconds(host)} on the host`,
  ];
  return <span className="quiet">{times.filter(Boolean).join(", ")}</span>;
}

function Figures({ one: { l1, dram, device, devices } }: { one: OperationView }): ReactNode {
  const isBounded = l1?.[0].complete === false;
  return (
    <p>
      {l1 ? (
        <>
          {devices.length > 1 && `On device ${device.id}, `}L1 reaches{" "}
          <HeldText held={l1[0]} memory="l1" />
          {l1[1].largest_free !== null &&
            `, with ${isBounded ? "at most " : ""}${exactBytes(l1[1].largest_free)} free in one piece`}
          .{" "}
        </>
      ) : (
        "The report records no allocation. "
      )}
      {dram && (
        <>
          DRAM reaches <HeldText held={dram[0]} memory="dram" />.{" "}
        </>
      )}
    </p>
  );
}

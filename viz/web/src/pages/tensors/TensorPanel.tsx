/** The followed tensor, from its making to the next use of its address. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type {
  CoreRange,
  OperationRef,
  TensorStory,
  TensorTotals,
  Uses,
} from "../../api/generated/tensors";
import { bytes, count, exactBytes, hex, plural, UNKNOWN } from "../../format";
import { setParams, useNumber } from "../../state/address";
import { About } from "../../state/carried";
import type { Bank } from "../../state/carried";
import { useRange } from "../../state/shared";
import { Facts, Section } from "../../ui/layout";
import { Called } from "../../ui/lifetime/Called";
import { FreeAdvice } from "../../ui/lifetime/FreeAdvice";
import { LifetimeBar } from "../../ui/lifetime/LifetimeBar";
import { bankOf, lifetimeText, specText } from "../../ui/lifetime/words";
import { PageLink, TensorLink } from "../../ui/links";
import { Loaded } from "../../ui/states";
import { memoryText, Pcc } from "./columns";
import { NO_FILTERS } from "./Filters";
import styles from "./tensors.module.css";

interface Props {
  id: number;
  totals: TensorTotals;
  isListed: boolean;
}

export function TensorPanel({ id, totals, isListed }: Props): ReactNode {
  const [device] = useNumber("device");
  const showAll = () => setParams({ ...NO_FILTERS, first: null, last: null }, { push: true });
  return (
    <Loaded query={useApi("tensors/story", { tensor: id, ...useRange() })} what={`tensor ${id}`}>
      {(story) => (
        <About value={placeOf(story, device)}>
          <Description story={story} namesDevices={totals.devices > 1} />
          {!isListed && (
            <p className="quiet">
              The filters or the range keep it out of the table.{" "}
              <button onClick={showAll}>Show all</button>
            </p>
          )}
          <Life story={story} run={totals.run_operations} />
          <UseLists story={story} />
          <Views story={story} />
          <NextUse story={story} />
        </About>
      )}
    </Loaded>
  );
}

/** Of the devices that hold the tensor, the one that was chosen comes first. */
function placeOf({ buffer }: TensorStory, chosen: number | null): Bank {
  if (!buffer) return {};
  const { memory, devices } = buffer;
  return { memory, device: devices.find((device) => device === chosen) ?? devices[0] };
}

function coresText({ start, end }: CoreRange): string {
  const first = `(${start.x},${start.y})`;
  return start.x === end.x && start.y === end.y ? first : `${first}–(${end.x},${end.y})`;
}

function Description({
  story,
  namesDevices,
}: {
  story: TensorStory;
  namesDevices: boolean;
}): ReactNode {
  const { tensor, buffer, comparisons } = story;
  const { id, spec, address } = tensor;
  const shards = tensor.memory && spec.memory_config?.shard_spec;
  const note = buffer && <PageLink to="/buffers">Show on the buffer map</PageLink>;
  const size = buffer
    ? `${exactBytes(tensor.bytes)} a ${bankOf(buffer.memory)}`
    : tensor.memory && "unknown: the report lists no buffer for it";
  const checks = comparisons.map((check): [string, ReactNode] => [
    check.global ? "PCC, whole model" : "PCC, this operation",
    <>
      <Pcc of={check} /> <span className="quiet">wanted {check.desired_pcc ?? UNKNOWN}</span>
    </>,
  ]);
  return (
    <Section title={`Tensor ${id}`} note={note}>
      <Facts
        of={[
          ["Shape", spec.shape],
          ["Type", [spec.dtype, spec.layout].filter(Boolean).join(", ").toLowerCase()],
          ["Memory", memoryText(tensor)],
          [
            "Shard",
            shards &&
              `${shards.shape.join(" × ")}, ${shards.column_major ? "column" : "row"}-major`,
          ],
          ["Cores", shards && (shards.grid.map(coresText).join(" ") || UNKNOWN)],
          ["Size", size],
          ["Address", address !== null && `${hex(address)} (${count(address)})`],
          [
            buffer?.devices.length === 1 ? "Device" : "Devices",
            namesDevices && buffer?.devices.join(", "),
          ],
          ...checks,
        ]}
      />
    </Section>
  );
}

function Life({ story, run }: { story: TensorStory; run: number }): ReactNode {
  const { tensor, advice } = story;
  if (!tensor.lifetime) return null;
  return (
    <Section title="Lifetime">
      <LifetimeBar life={tensor.lifetime} run={run} />
      <p>{lifetimeText(tensor.lifetime)}.</p>
      {advice && (
        <div className={styles.advice} data-testid="advice">
          <FreeAdvice of={advice} details />
        </div>
      )}
    </Section>
  );
}

function Use({ operation }: { operation: OperationRef }): ReactNode {
  const code = operation.location?.code;
  return (
    <div className={styles.use}>
      <p>
        <Called operation={operation} line />
      </p>
      {code && (
        <code className="clip quiet" title={code}>
          {code}
        </code>
      )}
    </div>
  );
}

function UseLists({ story }: { story: TensorStory }): ReactNode {
  const { tensor, producers, consumers, view_consumers } = story;
  const hasViewed = tensor.view_consumers > 0;
  return (
    <>
      {tensor.allocated_by ? (
        <Section title="Producers" note="of its buffer">
          <Use operation={tensor.allocated_by} />
        </Section>
      ) : (
        <UseList title="Producers" uses={producers} />
      )}
      {(tensor.consumers > 0 || !hasViewed) && <UseList title="Consumers" uses={consumers} />}
      {hasViewed && <UseList title="Consumers of its views" uses={view_consumers} />}
    </>
  );
}

function UseList({ title, uses }: { title: string; uses: Uses }): ReactNode {
  const { first, left_out, last } = uses;
  const total = first.length + left_out + last.length;
  const list = (some: OperationRef[]) => some.map((one) => <Use key={one.id} operation={one} />);
  return (
    <Section title={title} note={total === 0 ? "none in the report" : total > 1 && count(total)}>
      {list(first)}
      {left_out > 0 && <p className="quiet">… {plural(left_out, "more operation")} …</p>}
      {list(last)}
    </Section>
  );
}

function Views({ story: { views, view_count } }: { story: TensorStory }): ReactNode {
  if (view_count === 0) return null;
  return (
    <Section title="Sharing its buffer" note="a read of any is a use of all">
      {views.map(({ id, spec }) => (
        <div key={id} className="clip">
          <TensorLink id={id} /> {specText(spec)}
        </div>
      ))}
      {view_count > views.length && (
        <p className="quiet">and {count(view_count - views.length)} more</p>
      )}
    </Section>
  );
}

function NextUse({ story: { buffer, next_use: next } }: { story: TensorStory }): ReactNode {
  if (!buffer || buffer.lifetime.freed === "never") return null;
  if (!next) {
    return (
      <Section title="Next use of its address" note="none in the report">
        {null}
      </Section>
    );
  }
  const what =
    next.tensor && next.tensor_id !== null ? (
      <>
        <TensorLink id={next.tensor_id} /> {specText(next.tensor)}
      </>
    ) : (
      <PageLink to="/buffers" params={{ device: next.devices[0], buffer: next.id, tensor: null }}>
        buffer {next.id}
      </PageLink>
    );
  return (
    <Section title="Next use of its address">
      <Facts
        of={[
          ["By", what],
          ["Place", `${bytes(next.bytes)} at ${hex(next.address)}`],
          [
            "Made by",
            <Called operation={next.made_by} line otherwise="no operation of the report" />,
          ],
        ]}
      />
    </Section>
  );
}

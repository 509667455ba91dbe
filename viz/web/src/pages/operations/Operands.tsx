import type { ReactNode } from "react";

import type {
  Call,
  Comparison,
  Excerpt,
  OperationView,
  Operand,
} from "../../api/generated/operations";
import { count, UNKNOWN } from "../../format";
import { Section } from "../../ui/layout";
import { TensorLink } from "../../ui/links";
import { Badge } from "../../ui/marks";
import styles from "./operations.module.css";
import { CallLink, FollowTensor, MEMORY_NAMES, More, useAddressFormat } from "./parts";

export function Operands({ one }: { one: OperationView }): ReactNode {
  const { inputs, outputs } = one;
  if (inputs.total + outputs.total === 0) return null;
  const sides = [
    ["in", inputs],
    ["out", outputs],
  ] as const;
  return (
    <Section title="Inputs and outputs">
      <table className={styles.operands}>
        <thead>
          <tr>
            <th />
            <th>Tensor</th>
            <th>Memory</th>
            <th className="number">Address</th>
            <th className="number">Bytes a bank</th>
            <th>Made by</th>
            <th>Taken by</th>
          </tr>
        </thead>
        {sides.map(([side, tensors]) => (
          <tbody key={side}>
            {tensors.shown.map((tensor, index) => (
              <Row key={index} side={side} tensor={tensor} here={one.id} />
            ))}
            {tensors.total > tensors.shown.length && (
              <tr>
                <td colSpan={7}>
                  <More of={tensors} />
                </td>
              </tr>
            )}
          </tbody>
        ))}
      </table>
    </Section>
  );
}

function Row({ side, tensor, here }: { side: string; tensor: Operand; here: number }): ReactNode {
  const address = useAddressFormat();
  const { memory, allocated_by, view_consumers: viewed } = tensor;
  return (
    <tr>
      <td className="quiet">{side}</td>
      <td>
        <FollowTensor id={tensor.id} />{" "}
        <TensorLink id={tensor.id}>{`${tensor.spec} ${tensor.layout.toLowerCase()}`}</TensorLink>{" "}
        {tensor.late_deallocation && (
          <Badge tone="warn" title="Other operations run between its last use and its end">
            freed late
          </Badge>
        )}
        {tensor.comparisons.map((comparison, index) => (
          <Pcc key={index} {...comparison} />
        ))}
      </td>
      <td>{memory ? (tensor.config ?? MEMORY_NAMES[memory]) : "host"}</td>
      <td className="number">{memory && address(tensor.address)}</td>
      <td className="number">{memory && count(tensor.bytes)}</td>
      <td>
        {allocated_by ? (
          <span>
            <span
              className="quiet"
              title="The tensor is no operation's output, and this one made its buffer"
            >
              in{" "}
            </span>
            <CallLink call={allocated_by} />
          </span>
        ) : (
          <Calls calls={tensor.producers} here={here} none="outside the capture" />
        )}
      </td>
      <td>
        <Calls calls={tensor.consumers} here={here} none={viewed.total > 0 ? "" : "none"} />
        {viewed.total > 0 && (
          <div>
            <span className="quiet">as a view by </span>
            <Calls calls={viewed} here={here} none="" />
          </div>
        )}
      </td>
    </tr>
  );
}

function Pcc({ global, matches, actual_pcc, desired_pcc }: Comparison): ReactNode {
  const against = global ? "the whole model" : "this one operation";
  return (
    <Badge
      tone={matches ? "good" : "bad"}
      title={`Against ${against} in torch. Wanted: ${desired_pcc ?? UNKNOWN}`}
    >
      {global ? "global" : "local"} PCC {actual_pcc?.toFixed(5) ?? UNKNOWN}{" "}
      {matches ? "passes" : "fails"}
    </Badge>
  );
}

interface CallsProps {
  calls: Excerpt<Call>;
  here: number;
  none: string;
}

function Calls({ calls, here, none }: CallsProps): ReactNode {
  if (calls.total === 0) return <span className="quiet">{none}</span>;
  return (
    <>
      {calls.shown.map((call, index) => (
        <span key={call.id}>
          {index > 0 && ", "}
          {call.id === here ? <span className="quiet">this</span> : <CallLink call={call} />}
        </span>
      ))}
      <More of={calls} />
    </>
  );
}

/** What fills the memory at its peak, and what to free. */

import type { ReactNode } from "react";

import type { Pressure } from "../../api/generated/buffers";
import { bytes, qualified } from "../../format";
import { About } from "../../state/carried";
import { Section } from "../../ui/layout";
import { CallCell } from "../../ui/lifetime/CallCell";
import { FreeAdvice } from "../../ui/lifetime/FreeAdvice";
import { MEMORY_NAMES, specText } from "../../ui/lifetime/words";
import { TensorLink } from "../../ui/links";
import { Bar, Legend } from "../../ui/marks";
import { KINDS } from "../buffers/paints";
import styles from "./overview.module.css";

const MOST_OPERATIONS = 5;
const MOST_LATE = 3;

export function MemoryFindings({ pressure }: { pressure: Pressure }): ReactNode {
  const { parts, bytes: total, capacity, memory } = pressure.peak;
  if (!parts || !total) return null;
  const kinds = KINDS.filter(([kind]) => parts[kind] !== 0);
  const whole = memory === "l1" ? Math.max(total, capacity ?? 0) : total;
  const worthFreeing = pressure.late.filter(({ off_peak }) => off_peak > 0);
  return (
    <Section
      title={`What fills ${MEMORY_NAMES[memory]}`}
      note="at the peak, and where it is tightest"
    >
      <div className={styles.stack}>
        {kinds.map(([kind, token]) => (
          <span
            key={kind}
            style={{
              width: `${(100 * (parts[kind] ?? 0)) / whole}%`,
              background: `var(--${token})`,
            }}
          />
        ))}
      </div>
      <Legend
        of={kinds.map(([kind, token, words]) => [
          token,
          `${words} ${parts[kind] === null ? "not recorded" : bytes(parts[kind])}`,
        ])}
      />
      <table>
        <tbody>
          {pressure.tightest.slice(0, MOST_OPERATIONS).map(({ tight, complete }) => (
            <tr key={tight.operation.id}>
              <td className="clip">
                <About value={{ memory, device: tight.device }}>
                  <CallCell operation={tight.operation} keep="line" />
                </About>
              </td>
              <td>
                <Bar share={tight.bytes / whole}>
                  {qualified(bytes(tight.bytes), complete, tight.circular_basis === "inferred")}
                </Bar>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {worthFreeing
        .slice(0, MOST_LATE)
        .map(({ buffer: { id, tensor_id, tensor, devices }, advice }) => (
          <div key={id} className={styles.advice}>
            {tensor_id === null ? `buffer ${id}` : <TensorLink id={tensor_id} />}
            {tensor && ` ${specText(tensor)}`}
            <About value={{ memory, device: devices[0] }}>
              <FreeAdvice of={advice} />
            </About>
          </div>
        ))}
    </Section>
  );
}

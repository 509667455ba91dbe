/** The headline figures, each a link to where it comes from. */

import type { ReactNode } from "react";

import type { Peak } from "../../api/generated/buffers";
import { atLeast, bytes, count, micros, percent, plural } from "../../format";
import { bankOf, MEMORY_NAMES, shortName } from "../../ui/lifetime/words";
import { PageLink } from "../../ui/links";
import { limitsOf } from "../../ui/OpsFindings";
import styles from "./overview.module.css";
import type { Findings } from "./useFindings";

export function Figures({ findings }: { findings: Findings }): ReactNode {
  const ops = findings.ops.data;
  const launch = findings.kernels.data?.slowest[0];
  const isWhole = ops?.totals.timed_ops === ops?.totals.device_ops;
  const namesDevice = (findings.operations.data?.devices.length ?? 0) > 1;
  return (
    <div className={styles.figures}>
      {findings.l1.data && <PeakFigure peak={findings.l1.data.peak} namesDevice={namesDevice} />}
      {findings.dram.data && (
        <PeakFigure peak={findings.dram.data.peak} namesDevice={namesDevice} />
      )}
      {ops && (
        <PageLink to="/performance">
          <Figure
            name="Device time"
            value={
              ops.totals.device_time_us === null
                ? null
                : atLeast(micros(ops.totals.device_time_us), isWhole)
            }
          >
            {!isWhole && `${count(ops.totals.timed_ops)} timed of `}
            {plural(ops.totals.device_ops, "op")}
            {` ${limitsOf(ops).join(" and ")}`}
          </Figure>
        </PageLink>
      )}
      {ops?.totals.gap_us != null && (
        <PageLink to="/performance">
          <Figure name="Gaps between ops" value={micros(ops.totals.gap_us)}>
            {percent(ops.gap_percent)} of device time and gaps
            {ops.gap_verdict && `: the chip ${ops.gap_verdict}`}
          </Figure>
        </PageLink>
      )}
      {launch && (
        <PageLink to="/kernel" params={{ launch: launch.launch }}>
          <Figure
            name="Slowest launch"
            value={
              launch.micros === null ? `${count(launch.cycles)} cycles` : micros(launch.micros)
            }
          >
            {launch.name ?? `launch ${launch.launch}`}, on {plural(launch.nodes, "node")}
          </Figure>
        </PageLink>
      )}
    </div>
  );
}

function PeakFigure({ peak, namesDevice }: { peak: Peak; namesDevice: boolean }): ReactNode {
  const { memory, device, unlisted_bytes: unlisted, capacity, complete, operation } = peak;
  const held = peak.bytes === null ? null : peak.bytes + unlisted;
  return (
    <PageLink to="/buffers" params={{ memory, device }}>
      <Figure
        name={`${MEMORY_NAMES[memory]} peak, a ${bankOf(memory)}${namesDevice && held ? ` of device ${device}` : ""}`}
        value={
          held === null ? null : unlisted > 0 ? `~${bytes(held)}` : atLeast(bytes(held), complete)
        }
        remark={
          held && capacity ? `${percent((100 * held) / capacity)} of ${bytes(capacity)}` : null
        }
      >
        {held && operation
          ? `in operation ${operation.id} ${shortName(operation.name)}`
          : "the report shows nothing there"}
        {unlisted > 0 && `, with about ${bytes(unlisted)} from before the capture`}
      </Figure>
    </PageLink>
  );
}

interface FigureProps {
  name: string;
  value: string | null;
  remark?: string | null;
  children: ReactNode;
}

function Figure({ name, value, remark, children }: FigureProps): ReactNode {
  return (
    <>
      <span>{name}</span>
      <span className="clip">
        <b>{value ?? "Unknown"}</b> {remark}
      </span>
      <span className={styles.remark}>{children}</span>
    </>
  );
}

/** One op in full, and the ways on to the other pages. */

import type { ReactNode } from "react";

import { useApi } from "../../api/client";
import type { OpDetail, OpTensor, Summary } from "../../api/generated/performance";
import { bytes, count, fileLine, fileName, micros, percent, UNKNOWN } from "../../format";
import { setParams } from "../../state/address";
import { useKeys } from "../../state/keys";
import { IS_FILE } from "../../state/root";
import { Facts, Section } from "../../ui/layout";
import { PageLink, TensorLink } from "../../ui/links";
import { RowWays } from "../../ui/RowWays";
import { Loaded } from "../../ui/states";
import { Cause, Chips, Counters } from "./Evidence";
import { Action, BoundBadge, l1Pressure, placement, Word } from "./parts";
import styles from "./performance.module.css";
import { openRow, showAlike, useScope, WHOLE_FILE } from "./view";

export function RowPanel({ id, summary }: { id: number; summary: Summary }): ReactNode {
  const detail = useApi("performance/row", { ...useScope(), row: id }, { keepPrevious: true });
  const close = () => openRow(null);
  useKeys({ Escape: close });
  return (
    <aside className={styles.panel} aria-label="Op">
      <button className={`plain ${styles.close}`} aria-label="Close" onClick={close}>
        ×
      </button>
      <Loaded query={detail} what="the op">
        {(detail) => <Detail detail={detail} glossary={summary.glossary} />}
      </Loaded>
    </aside>
  );
}

function Detail({
  detail,
  glossary,
}: {
  detail: OpDetail;
  glossary: Summary["glossary"];
}): ReactNode {
  const op = detail.row;
  const showAll = () => setParams(WHOLE_FILE, { push: true });
  const showPass = () => setParams({ ...WHOLE_FILE, pass: detail.in_pass }, { push: true });
  return (
    <>
      <header>
        <h2>{op.name}</h2>
        <p className="quiet">
          ID {op.id} · {op.kind === "signpost" ? "signpost" : detail.op_code}
        </p>
        <Ways detail={detail} />
        {detail.outside && (
          <p className="warn">
            It lies outside the rows that are shown, so its shares are of the whole file.{" "}
            {detail.in_pass !== null && !IS_FILE && (
              <>
                <Action run={showPass}>Show pass {detail.in_pass}</Action> ·{" "}
              </>
            )}
            <Action run={showAll}>Show the whole file</Action>
          </p>
        )}
      </header>
      {op.kind === "signpost" ? (
        !IS_FILE && (
          <Action
            run={() => setParams({ ...WHOLE_FILE, first_row: op.id, row: null }, { push: true })}
          >
            Only the ops from this ID on
          </Action>
        )
      ) : (
        <Figures detail={detail} />
      )}
      <Cause detail={detail} />
      {op.flags.length + op.advice.length > 0 && (
        <Section title="Flags and advice">
          {op.flags.map((word) => (
            <p key={word}>
              <Word word={word} glossary={glossary} isFlag />{" "}
              {glossary.find((term) => term.word === word)?.meaning}
            </p>
          ))}
          {detail.advice.map(([message, saving], index) => (
            <p key={message}>
              <Word word={op.advice[index] ?? ""} glossary={glossary} /> {message}{" "}
              {!!saving && <strong>Saves up to {micros(saving)}.</strong>}
            </p>
          ))}
        </Section>
      )}
      <Chips detail={detail} />
      <Counters detail={detail} />
      <Tensors detail={detail} />
      <Program detail={detail} />
      {detail.attributes.length > 0 && (
        <Section title="Attributes">
          {detail.attributes.map(([name, value], index) => (
            <p key={index} className="mono">
              <span className="quiet">{name}</span> {value}
            </p>
          ))}
        </Section>
      )}
      {detail.kernels.length > 0 && (
        <Section title="Kernels">
          {detail.kernels.map((path, index) => (
            <p key={index} className="mono" title={path}>
              {fileName(path)}
            </p>
          ))}
        </Section>
      )}
    </>
  );
}

function Ways({ detail }: { detail: OpDetail }): ReactNode {
  const { operation } = detail;
  return (
    <nav className={styles.ways}>
      {operation && (
        <PageLink to={`/operations/${operation.id}`} title={operation.name}>
          Operation {operation.id}
        </PageLink>
      )}
      {detail.row.kind === "device" && <RowWays row={detail.row.id} isSelected />}
    </nav>
  );
}

function Figures({ detail }: { detail: OpDetail }): ReactNode {
  const { row: op, operation } = detail;
  const { alike, l1 } = op;
  const onDevice = op.kind === "device";
  const [noc, dram, congestion] = detail.npe_percents;
  const when = (value: unknown, shown: ReactNode) => value != null && shown;
  const inferred = l1?.circular_basis === "inferred" ? " (inferred)" : "";
  return (
    <Facts
      of={[
        [
          "Device time",
          onDevice &&
            (op.device_time_us === null
              ? "unknown"
              : `${micros(op.device_time_us)}, ${percent(op.kernel_percent)}`),
        ],
        [
          "Alike",
          alike && alike.count > 1 && (
            <>
              <Action run={() => showAlike(op.id)}>{count(alike.count)} ops</Action>:{" "}
              {micros(alike.device_time_us)}, {percent(alike.kernel_percent)}
            </>
          ),
        ],
        ["Gap before", when(op.gap_us, micros(op.gap_us))],
        ["Host time", !onDevice && when(op.host_time_us, micros(op.host_time_us))],
        ["Cores", onDevice && `${count(op.cores)} of ${count(op.available_cores)}`],
        ["Sub-device", op.sub_device],
        ["Bound", when(op.bound, <BoundBadge bound={op.bound} />)],
        [
          "DRAM",
          when(
            op.dram_gb_per_s,
            `${op.dram_basis === "lower_bound" ? "≥ " : ""}${count(op.dram_gb_per_s, 1)} GB/s, ` +
              percent(op.dram_percent),
          ),
        ],
        ["FLOPs", when(op.tflops, `${count(op.tflops, 1)} TFLOPs, ${percent(op.flops_percent)}`)],
        ["Utilisation", when(op.utilisation_percent, percent(op.utilisation_percent))],
        ["Fidelity", op.math_fidelity],
        [
          "tt-npe",
          when(
            noc,
            `NoC ${percent(noc)}, DRAM ${percent(dram)}, congestion ${percent(congestion)}`,
          ),
        ],
        ["L1", l1 && `${l1Pressure(l1)}${inferred}; largest free block ${bytes(l1.largest_free)}`],
        ["Operation", operation?.name],
        ["Called at", operation?.location && fileLine(operation.location)],
      ]}
    />
  );
}

function Program({ detail: { row: op } }: { detail: OpDetail }): ReactNode {
  if (op.kind !== "device") return null;
  return (
    <Section title="Launch">
      <Facts
        of={[
          ["Host time", op.host_time_us !== null && micros(op.host_time_us)],
          ["Program cache", op.cache_hit !== null && (op.cache_hit ? "hit" : "miss")],
          ["Hash", op.program_hash],
          ["Call count", op.call_count],
        ]}
      />
    </Section>
  );
}

function describe({ padded, logical, datatype, layout, memory }: OpTensor): ReactNode {
  const shape = (sizes: number[] | null) => sizes?.join("×").replace(/^(1×){1,2}/, "");
  const isPadded = logical !== null && shape(logical) !== shape(padded);
  return (
    <>
      {shape(logical ?? padded) ?? UNKNOWN} {datatype}
      {isPadded && <span className="quiet"> padded to {shape(padded)}</span>}
      <div className="quiet">{[memory, layout].filter(Boolean).map(placement).join(", ")}</div>
    </>
  );
}

function Tensors({ detail }: { detail: OpDetail }): ReactNode {
  const side = (name: string, tensors: OpTensor[]) =>
    tensors.map((tensor, index): [string, ReactNode] => [`${name} ${index}`, describe(tensor)]);
  const links = (ids: number[]) =>
    ids.length > 0 && (
      <span className={styles.ways}>
        {ids.map((id, index) => (
          <TensorLink key={index} id={id} />
        ))}
      </span>
    );
  const lists = [detail.inputs, detail.outputs, detail.operation_inputs, detail.operation_outputs];
  if (lists.every((list) => list.length === 0)) return null;
  return (
    <Section title="Tensors">
      <Facts
        of={[
          ...side("Input", detail.inputs),
          ...side("Output", detail.outputs),
          ["Not listed", detail.more_tensors > 0 && count(detail.more_tensors)],
          ["Operation takes", links(detail.operation_inputs)],
          ["Operation makes", links(detail.operation_outputs)],
        ]}
      />
    </Section>
  );
}

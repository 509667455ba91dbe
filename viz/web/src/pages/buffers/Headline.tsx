import { Fragment } from "react";
import type { ReactNode } from "react";

import type { Memory, MapOutline } from "../../api/generated/buffers";
import { atLeast, bytes, exactBytes, percent, plural } from "../../format";
import { useNumber } from "../../state/address";
import { OutsideRange } from "../../ui/OutsideRange";
import { Called } from "../../ui/lifetime/Called";
import { bankOf, MEMORY_NAMES, shortName } from "../../ui/lifetime/words";
import { OperationLink, PageLink } from "../../ui/links";
import { Message, OriginBadge } from "../../ui/marks";
import styles from "./buffers.module.css";
import { showMap } from "./view";

export function Headline({ outline }: { outline: MapOutline }): ReactNode {
  const { failures, failures_elsewhere, followed_elsewhere } = outline;
  const [failure] = failures;
  const [op] = useNumber("op");
  return (
    <>
      <p>
        <PeakSentence outline={outline} /> <OriginBadge origin={outline.origin} />
      </p>
      {failure && (
        <p className={styles.remark}>
          <strong className="bad">
            {failure.operation_id === null ? (
              <PageLink to="/operations/unlisted">{shortName(failure.operation_name)}</PageLink>
            ) : (
              <OperationLink id={failure.operation_id} name={shortName(failure.operation_name)} />
            )}{" "}
            failed{failure.survived && ", and the program went on"}.
          </strong>{" "}
          <Message text={failure.explanation} />
          {failures.length > 1 && ` The map marks ${plural(failures.length, "failure")}.`}
        </p>
      )}
      {(failures_elsewhere.length > 0 || followed_elsewhere) && (
        <p className={styles.remark}>
          {failures_elsewhere.map((place) => (
            <Fragment key={place.join()}>
              <span className="bad">An allocation failed in</span>{" "}
              <OtherMap place={place} outline={outline} />.{" "}
            </Fragment>
          ))}
          {followed_elsewhere && (
            <>
              What you follow lies in <OtherMap place={followed_elsewhere} outline={outline} />.
            </>
          )}
        </p>
      )}
      <OutsideRange id={op} />
    </>
  );
}

function PeakSentence({ outline }: { outline: MapOutline }): ReactNode {
  const { memory, device, devices, peak, capacity, incomplete } = outline;
  const name = MEMORY_NAMES[memory] + (devices.length > 1 ? ` of device ${device}` : "");
  const range = outline.operations < outline.run_operations ? " in this range" : "";
  if (!peak) return `The peak of ${name}${range} is unknown.`;
  const { usage, unlisted_bytes: unlisted } = peak;
  const held = usage.bytes + unlisted;
  const figure = unlisted > 0 ? `~${bytes(held)}` : atLeast(exactBytes(held), incomplete === 0);
  if (held === 0) return `The report shows nothing in ${name}${range}.`;
  return (
    <>
      {name} peaks{range} at <strong>{figure}</strong> a {bankOf(memory)}
      {capacity !== null && (
        <>
          , <strong>{percent((100 * held) / capacity)}</strong> of {bytes(capacity)}
        </>
      )}
      , in <Called operation={peak.operation} line />.
      {unlisted > 0 && (
        <span className="quiet">
          {" "}
          The map shows the {exactBytes(usage.bytes)} in listed buffers; the rest is in tensors from
          before the capture.
        </span>
      )}
    </>
  );
}

function OtherMap({ place, outline }: { place: [Memory, number]; outline: MapOutline }): ReactNode {
  const [memory, device] = place;
  const isOneOfMany = outline.devices.length > 1;
  return (
    <button className="link wraps" onClick={() => showMap(memory, isOneOfMany ? device : null)}>
      {MEMORY_NAMES[memory]}
      {isOneOfMany && ` of device ${device}`}
    </button>
  );
}

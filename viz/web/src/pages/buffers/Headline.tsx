import { Fragment } from "react";
import type { ReactNode } from "react";

import type { Memory, MapOutline } from "../../api/generated/buffers";
import { atLeast, bytes, exactBytes, percent, plural } from "../../format";
import { Called } from "../../ui/lifetime/Called";
import { bankOf, MEMORY_NAMES, shortName } from "../../ui/lifetime/words";
import { OperationLink } from "../../ui/links";
import { Message, OriginBadge } from "../../ui/marks";
import styles from "./buffers.module.css";
import { showMap } from "./view";

export function Headline({ outline }: { outline: MapOutline }): ReactNode {
  const { failures, failures_elsewhere, followed_elsewhere } = outline;
  const [failure] = failures;
  return (
    <>
      <p>
        <PeakSentence outline={outline} /> <OriginBadge origin={outline.origin} />
      </p>
      {failure && (
        <p className={styles.remark}>
          <strong className="bad">
            {failure.operation_id === null ? (
              shortName(failure.operation_name)
            ) : (
              <OperationLink id={failure.operation_id} name={shortName(failure.operation_name)} />
            )}{" "}
            failed.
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
    </>
  );
}

function PeakSentence({ outline }: { outline: MapOutline }): ReactNode {
  const { memory, device, devices, peak, capacity, incomplete } = outline;
  const name = MEMORY_NAMES[memory] + (devices.length > 1 ? ` of device ${device}` : "");
  const range = outline.operations < outline.run_operations ? " in this range" : "";
  if (!peak) return `The peak of ${name}${range} is unknown.`;
  const held = peak.usage.bytes;
  if (held === 0) return `The report shows nothing in ${name}${range}.`;
  return (
    <>
      {name} peaks{range} at <strong>{atLeast(exactBytes(held), incomplete === 0)}</strong> a{" "}
      {bankOf(memory)}
      {capacity !== null && (
        <>
          , <strong>{percent((100 * held) / capacity)}</strong> of {bytes(capacity)}
        </>
      )}
      , in <Called operation={peak.operation} line />.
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

/** The two ways to upload: pickers, and a drop anywhere on the page. */

import { useRef, useState } from "react";
import type { ReactNode } from "react";

import type { Limits } from "../../api/generated/catalog";
import { useListener } from "../../state/events";
import { dropped, parcels, picked } from "./files";
import styles from "./Reports.module.css";
import type { Member } from "./tar";
import { fail, upload } from "./transfers";

function uploadAll(members: Member[], limits: Limits): void {
  if (members.length === 0) fail("Upload", new Error("There is no file in that"));
  parcels(members).forEach((parcel) => upload(parcel, limits));
}

interface ButtonsProps {
  limits: Limits;
  disabled: boolean;
}

export function UploadButtons(props: ButtonsProps): ReactNode {
  return (
    <span className={styles.buttons}>
      <Picker {...props} label="Upload a folder" isFolder />
      <Picker {...props} label="Upload files" />
    </span>
  );
}

function Picker(props: ButtonsProps & { label: string; isFolder?: boolean }): ReactNode {
  const { limits, disabled, label, isFolder } = props;
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button disabled={disabled} onClick={() => input.current?.click()}>
        {label}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        multiple
        {...(isFolder && { webkitdirectory: "" })}
        onChange={({ target }) => {
          if (target.files) uploadAll(picked(target.files), limits);
          // So that the same file can be picked again.
          target.value = "";
        }}
      />
    </>
  );
}

/** With a `refusal` it still takes the drop, which the browser would otherwise open. */
export function DropZone(props: { limits: Limits; refusal: string | null }): ReactNode {
  const { limits, refusal } = props;
  // Each element that the pointer crosses sends an enter and a leave.
  const [depth, setDepth] = useState(0);
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "dragenter") setDepth((depth) => depth + 1);
    if (event.type === "dragleave") setDepth((depth) => Math.max(0, depth - 1));
    if (event.type !== "drop") return;
    setDepth(0);
    if (refusal !== null) return;
    dropped(event.dataTransfer).then(
      (members) => uploadAll(members, limits),
      (cause: Error) => fail("Upload", new Error(`A file cannot be read: ${cause.message}`)),
    );
  };
  useListener("dragenter", onDrag);
  useListener("dragover", onDrag);
  useListener("dragleave", onDrag);
  useListener("drop", onDrag);
  if (depth === 0) return null;
  return <div className={styles.drop}>{refusal ? "This tab cannot upload" : "Drop to upload"}</div>;
}

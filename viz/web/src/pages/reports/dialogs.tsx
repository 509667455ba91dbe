/** Renaming and deleting a stored copy, and giving out a report's link. */

import { useEffect, useRef, useState } from "react";
import type { ReactNode, RefObject } from "react";

import { reloadCatalog, usePost } from "../../api/change";
import type { ListedReport, StoredCopy } from "../../api/generated/catalog";
import { bytes, classes, plural } from "../../format";
import { IS_HOSTED } from "../../state/root";
import { useSelectedReports } from "../../state/shared";
import { Problem } from "../../ui/states";
import styles from "./Reports.module.css";
import { idsOf, overviewOf, select } from "./selection";
import { dateAndTime } from "./time";
import { describe } from "./transfers";

interface Props {
  copy: StoredCopy;
  /** Those that it holds. */
  reports: ListedReport[];
  onClose: () => void;
}

/** What the list calls it, which has a number where another report wants the same name. */
function listedName({ copy, reports }: Props): string {
  return reports.length === 1 && reports[0] ? reports[0].name : copy.name;
}

export function RenameDialog(props: Props): ReactNode {
  const { copy, reports, onClose } = props;
  const [name, setName] = useState(listedName(props));
  const rename = usePost("catalog/rename", reloadCatalog);
  const submit = () => rename.mutate({ copy: copy.id, name }, { onSuccess: onClose });
  return (
    <Dialog
      verb="Rename"
      name={listedName(props)}
      request={rename}
      onSubmit={submit}
      onClose={onClose}
    >
      <input
        aria-label="New name"
        required
        maxLength={200}
        value={name}
        onFocus={(event) => event.target.select()}
        onChange={(event) => setName(event.target.value)}
      />
      {reports.length > 1 && <p>The names of its {reports.length} reports begin with this.</p>}
    </Dialog>
  );
}

export function DeleteDialog(props: Props): ReactNode {
  const { copy, reports, onClose } = props;
  const selected = useSelectedReports();
  const remove = usePost("catalog/delete");
  const onSuccess = () => {
    select(idsOf(selected.filter((report) => report.copy !== copy.id)));
    reloadCatalog().then(onClose);
  };
  const submit = () => remove.mutate({ copy: copy.id }, { onSuccess });
  const all = reports.length > 1 ? `all ${reports.length} reports of this copy` : "our copy";
  return (
    <Dialog
      verb="Delete"
      name={listedName(props)}
      request={remove}
      onSubmit={submit}
      onClose={onClose}
    >
      <p>
        This removes {all} ({plural(copy.files, "file")}, {bytes(copy.bytes)},{" "}
        {copy.remote ? "synced" : "uploaded"} {dateAndTime(copy.saved, true)}) from the store.{" "}
        {copy.remote ? `Nothing at ${describe(copy.remote)}` : "No file that it was uploaded from"}{" "}
        is touched.{IS_HOSTED && " Links to it stop working."}
      </p>
    </Dialog>
  );
}

interface ShareProps {
  report: ListedReport;
  onClose: () => void;
}

export function ShareDialog({ report, onClose }: ShareProps): ReactNode {
  const dialog = useModal();
  return (
    <dialog
      ref={dialog}
      className={classes(styles.dialog, styles.wide)}
      aria-label="Share"
      onClose={onClose}
    >
      <form method="dialog">
        <h2>Share {report.name}</h2>
        <input
          aria-label="Link"
          readOnly
          value={location.origin + overviewOf(report.id)}
          onFocus={(event) => event.target.select()}
        />
        <p>
          Whoever has this link can read the report until {dateAndTime(report.expires)}. Only you
          can rename or delete it. The address of any of its pages works as a link too.
        </p>
        <footer>
          <button className="primary">Done</button>
        </footer>
      </form>
    </dialog>
  );
}

function useModal(): RefObject<HTMLDialogElement | null> {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return dialog;
}

interface DialogProps {
  verb: string;
  name: string;
  request: { isPending: boolean; isSuccess: boolean; error: Error | null };
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

function Dialog({ verb, name, request, onSubmit, onClose, children }: DialogProps): ReactNode {
  const dialog = useModal();
  return (
    <dialog ref={dialog} className={styles.dialog} aria-label={verb} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <h2>
          {verb} {name}
        </h2>
        {children}
        {request.error && <Problem error={request.error} />}
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button className="primary" disabled={request.isPending || request.isSuccess}>
            {verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

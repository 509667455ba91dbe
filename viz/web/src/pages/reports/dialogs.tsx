/** Renaming and deleting a stored copy. */

import { useEffect, useRef, useState } from "react";
import type { ReactNode } from "react";

import { reloadCatalog, usePost } from "../../api/change";
import type { ListedReport, StoredCopy } from "../../api/generated/catalog";
import { bytes, plural } from "../../format";
import { useSelectedReports } from "../../state/shared";
import { Problem } from "../../ui/states";
import styles from "./Reports.module.css";
import { idsOf, select } from "./selection";
import { describe } from "./transfers";

interface Props {
  copy: StoredCopy;
  /** Those that it holds. */
  reports: ListedReport[];
  onClose: () => void;
}

export function RenameDialog({ copy, reports, onClose }: Props): ReactNode {
  const [name, setName] = useState(copy.name);
  const rename = usePost("catalog/rename", reloadCatalog);
  const submit = () => rename.mutate({ copy: copy.id, name }, { onSuccess: onClose });
  return (
    <Dialog verb="Rename" name={copy.name} request={rename} onSubmit={submit} onClose={onClose}>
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

export function DeleteDialog({ copy, reports, onClose }: Props): ReactNode {
  const selected = useSelectedReports();
  const remove = usePost("catalog/delete");
  const onSuccess = () => {
    select(idsOf(selected.filter((report) => report.copy !== copy.id)));
    reloadCatalog().then(onClose);
  };
  const submit = () => remove.mutate({ copy: copy.id }, { onSuccess });
  const all = reports.length > 1 ? `all ${reports.length} reports of this copy` : "our copy";
  return (
    <Dialog verb="Delete" name={copy.name} request={remove} onSubmit={submit} onClose={onClose}>
      <p>
        This removes {all} ({plural(copy.files, "file")}, {bytes(copy.bytes)}) from the store.{" "}
        {copy.remote ? `Nothing at ${describe(copy.remote)}` : "No file that it was uploaded from"}{" "}
        is touched.
      </p>
    </Dialog>
  );
}

interface DialogProps {
  verb: string;
  name: string;
  request: { isPending: boolean; error: Error | null };
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

function Dialog({ verb, name, request, onSubmit, onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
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
          <button className="primary" disabled={request.isPending}>
            {verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

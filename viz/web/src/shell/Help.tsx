import { useRef } from "react";
import type { ReactNode } from "react";

import { useKeys } from "../state/keys";
import { Facts, Section } from "../ui/layout";
import styles from "./Help.module.css";
import type { PageEntry } from "./pages";

const EVERYWHERE: [string, string][] = [
  ["1 … 9, 0, r", "Go to a page, in the order of the tabs"],
  ["/", "Filter or search"],
  ["j, k, Enter", "Move through a table, and open a row"],
  ["Esc", "Stop following the tensor or buffer"],
  ["R", "Read the report again, and look for new ones"],
  ["t", "Light or dark"],
];

const MAPS: [string, string][] = [
  ["Wheel, w, s", "Zoom"],
  ["Drag, arrows, a, d", "Pan"],
  ["f", "Fit everything"],
];

export function Help({ page }: { page?: PageEntry }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const open = () => dialog.current?.showModal();
  useKeys({ "?": open });
  return (
    <>
      <button className="plain" aria-label="Keys" title="Keys" onClick={open}>
        ?
      </button>
      <dialog ref={dialog} className={styles.help} onClick={() => dialog.current?.close()}>
        <Section title="Everywhere">
          <Facts of={EVERYWHERE} />
        </Section>
        <Section title="On a map or timeline, once it has the focus">
          <Facts of={MAPS} />
        </Section>
        {page?.keys && (
          <Section title="On this page">
            <Facts of={page.keys} />
          </Section>
        )}
      </dialog>
    </>
  );
}

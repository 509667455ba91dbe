/** The one field for numbers. It shows what it has read, or else why it could not. */

import { useState } from "react";
import type { ReactNode } from "react";

import { count } from "../format";
import styles from "./controls.module.css";

const GROUPED = /^[1-9]\d{0,2}([,_'\s])\d{3}(\1\d{3})*(\.\d*)?$/;
const PLAIN = /^(\d+[.,]?\d*|[.,]\d+)$/;

interface Limits {
  whole?: boolean;
  min?: number;
  max?: number;
}

/**
 * Gives the number, null for no text, or what to type instead. A comma before three digits parts
 * thousands, as it does on the screen. Any other comma can only be a decimal one.
 */
export function readNumber(typed: string, limits: Limits = {}): number | null | string {
  const { whole, min = 0, max = Number.MAX_SAFE_INTEGER } = limits;
  const text = typed.trim();
  if (text === "") return null;
  const digits = GROUPED.test(text)
    ? text.replace(/[^\d.]/g, "")
    : PLAIN.test(text) && text.replace(",", ".");
  // In "1.000" the point may part thousands, so a whole number has no point at all.
  if (!digits || (whole && digits.includes("."))) {
    return whole ? "Type a whole number, such as 1,200" : "Type a number, such as 1,200 or 1.5";
  }
  const number = Number(digits);
  if (number >= min && number <= max) return number;
  return limits.max === undefined && number < min
    ? `Type at least ${count(min)}`
    : `Type a number from ${count(min)} to ${count(max)}`;
}

interface Props extends Limits {
  label: string;
  value: number | null;
  /** It is called on Enter, or when the focus leaves. An emptied field gives null. */
  onChange: (value: number | null) => void;
  placeholder?: string | number;
}

export function NumberField({ label, value, onChange, placeholder, ...limits }: Props): ReactNode {
  const [draft, setDraft] = useState<{ text: string; isRefused: boolean } | null>(null);
  // Back, or another control, overrides what is being typed.
  const [seen, setSeen] = useState(value);
  if (seen !== value) {
    setSeen(value);
    setDraft(null);
  }
  const read = draft && readNumber(draft.text, limits);
  const commit = () => {
    if (!draft) return;
    if (typeof read === "string") return setDraft({ ...draft, isRefused: true });
    setDraft(null);
    if (read !== value) onChange(read);
  };
  return (
    <>
      <input
        className={styles.number}
        aria-label={label}
        aria-invalid={typeof read === "string"}
        data-refused={draft?.isRefused || undefined}
        inputMode={limits.whole ? "numeric" : "decimal"}
        value={draft?.text ?? value ?? ""}
        placeholder={placeholder?.toString()}
        onChange={(event) => setDraft({ text: event.target.value, isRefused: false })}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key === "Escape") setDraft(null);
          else if (event.key === "Enter" && typeof read === "string") commit();
          else if (event.key === "Enter") event.currentTarget.blur();
        }}
      />
      {draft?.isRefused && (
        <span role="alert" className={styles.refusal}>
          {read}
        </span>
      )}
    </>
  );
}

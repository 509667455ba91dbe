/** The ways from a sentence to the lines that it names. */

import { Fragment } from "react";
import type { ReactNode } from "react";

import type { Annotated, OtherEnd } from "../../api/generated/kernel";
import { Message } from "../../ui/marks";
import { selectLine } from "./address";

export function lineName({ kernel, line }: OtherEnd): string {
  return `${kernel} line ${line}`;
}

export function LineLink({ to, children }: { to: OtherEnd; children?: ReactNode }): ReactNode {
  return (
    <button
      className="link"
      onClick={(event) => {
        event.stopPropagation();
        selectLine(to.kernel, to.line, { push: true });
      }}
    >
      {children ?? lineName(to)}
    </button>
  );
}

export function LineLinks({ to }: { to: OtherEnd[] }): ReactNode {
  return to.map((end, at) => (
    <Fragment key={at}>
      {at > 0 && ", "}
      <LineLink to={end} />
    </Fragment>
  ));
}

/** Links text that has each of `ends` as "read line 3". */
export function WithEnds({ text, ends }: { text: string; ends: OtherEnd[] }): ReactNode {
  return text.split(/(\S+ line \d+)/).map((part, at) => {
    const end = ends.find((end) => lineName(end) === part);
    return end ? <LineLink key={at} to={end} /> : part;
  });
}

/** Links text that has bare numbers, as in "at lines 12 and 20". */
export function WithLines({ text, source }: { text: string; source: Annotated }): ReactNode {
  // Threads may share a number. It is then of the first that the text names, itself or by a tensor
  // that the line copies, or else the costliest.
  const named = (end: OtherEnd) => {
    const copied = source.tensors.filter(({ traffic: { read_by, written_by } }) =>
      [...read_by, ...written_by].map(lineName).includes(lineName(end)),
    );
    const names = [end.kernel, ...copied.map(({ traffic }) => traffic.name)];
    return Math.min(...names.map((name) => text.indexOf(`\`${name}\``) + 1 || text.length));
  };
  const meant = (line: number) =>
    source.listings
      .flatMap(({ kernel, rows }) => {
        const cost = rows.find((row) => row.number === line)?.cost;
        return cost ? [{ kernel, line, saving: cost.saving_cycles ?? 0 }] : [];
      })
      .sort((a, b) => named(a) - named(b) || b.saving - a.saving)[0];
  const linked = (mention: string) =>
    mention.split(/((?:[Ll]ines? )?\d+)/).map((part, at) => {
      const to = at % 2 ? meant(Number(/\d+/.exec(part))) : undefined;
      return to ? (
        <LineLink key={at} to={to}>
          {part}
        </LineLink>
      ) : (
        part
      );
    });
  return text
    .split(/\b([Ll]ine \d+|[Ll]ines \d+(?:(?:,| and) \d+\b(?! more))*)/)
    .map((part, at) => (
      <Fragment key={at}>{at % 2 ? linked(part) : <Message text={part} />}</Fragment>
    ));
}

/** Source text, coloured. It only ever becomes text nodes. */

import { normalizeTokens, Prism } from "prism-react-renderer";
import type { Token } from "prism-react-renderer";
import type { ReactNode } from "react";

export type CodeLine = Token[];

/** Past this, colouring would hold up the page. */
const MOST_CHARACTERS = 400_000;

const COLORS: Record<string, string> = {
  keyword: "code-keyword",
  directive: "code-keyword",
  decorator: "code-keyword",
  boolean: "code-number",
  number: "code-number",
  string: "code-string",
  "triple-quoted-string": "code-string",
  function: "code-name",
  builtin: "code-name",
  "class-name": "code-name",
  comment: "quiet",
};

/** One entry for each line of `text`. */
export function highlight(text: string, language: "python" | "cpp"): CodeLine[] {
  const grammar = text.length <= MOST_CHARACTERS && Prism.languages[language];
  return normalizeTokens(grammar ? Prism.tokenize(text, grammar) : [text]);
}

export function Code({ line }: { line: CodeLine }): ReactNode {
  return line.map(({ types, content, empty }, index) => {
    const color = COLORS[types.findLast((type) => Object.hasOwn(COLORS, type)) ?? ""];
    return (
      <span key={index} style={color ? { color: `var(--${color})` } : undefined}>
        {empty ? "" : content}
      </span>
    );
  });
}

"""One table as text for a terminal, and as HTML for a notebook."""

import html
from collections.abc import Collection
from typing import NamedTuple


class Table(NamedTuple):
    titles: list[str]
    rows: list[list[str]]
    numeric: Collection[int]  # the columns that are aligned to the right

    def text(self) -> str:
        widths = [max(map(len, cells)) for cells in zip(self.titles, *self.rows, strict=True)]
        rule = ["-" * width for width in widths[:-1]] + ["-" * len(self.titles[-1])]

        def line(cells: list[str]) -> str:
            padded = (
                cell.rjust(widths[at]) if at in self.numeric else cell.ljust(widths[at])
                for at, cell in enumerate(cells)
            )
            return "  ".join(padded).rstrip()

        return "\n".join(map(line, [self.titles, rule, *self.rows]))

    def html(self) -> str:
        def row(tag: str, cells: list[str]) -> str:
            sides = ("right" if at in self.numeric else "left" for at in range(len(cells)))
            tagged = (
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(tagged)}</tr>"

        body = "".join(row("td", cells) for cells in self.rows)
        return f"<table><thead>{row('th', self.titles)}</thead><tbody>{body}</tbody></table>"


def as_text(*parts: Table | str) -> str:
    return "\n\n".join(part if isinstance(part, str) else part.text() for part in parts)


def as_html(*parts: Table | str) -> str:
    return "".join(
        f"<pre>{html.escape(part)}</pre>" if isinstance(part, str) else part.html()
        for part in parts
    )

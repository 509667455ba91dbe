"""An excerpt is a command's output as a page shows it, with a line `...` for lines left out."""

import re
from difflib import SequenceMatcher

GAP = "..."


def matches(excerpt, output):
    lines = excerpt.splitlines()
    pattern = "".join(r"(?:.*\n)*?" if line == GAP else re.escape(line) + "\n" for line in lines)
    return re.fullmatch(pattern, output) is not None


def renewed(excerpt, output):
    """The same parts of another output: each from the line most like its first to its last's."""
    if matches(excerpt, output):
        return excerpt
    real, position, renewed_parts = output.splitlines(), 0, []
    parts = [part.splitlines() for part in re.split(r"(?m)^\.\.\.\n", excerpt)]
    for index, part in enumerate(parts):
        lines = []
        if part and position < len(real):
            start = _start(part, real, position) if index > 0 else 0
            position = _end(part, real, start) if index < len(parts) - 1 else len(real)
            lines = real[start:position]
        renewed_parts.append("".join(line + "\n" for line in lines))
    return f"{GAP}\n".join(renewed_parts)


def _start(part, real, earliest):
    """Of lines that are equally like the first, such as rules, those after them decide."""

    def fit(at):
        return [_likeness(*pair) for pair in zip(part, real[at:], strict=False)]

    return max(range(earliest, len(real)), key=fit)


def _end(part, real, start):
    """A row of a table is like its neighbours, so the part's old length counts too."""

    def fit(end):
        return _likeness(part[-1], real[end - 1]) - 0.05 * abs(end - start - len(part))

    return max(range(start + 1, len(real) + 1), key=fit)


def _likeness(one, other):
    words = (re.sub(r"\d[\d,.]*", "0", line).split() for line in (one, other))
    return SequenceMatcher(None, *words).ratio()

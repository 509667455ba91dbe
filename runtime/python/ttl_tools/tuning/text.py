"""A tuner's result for a person to read."""

import collections
import math
import os
import shlex
import textwrap
from collections.abc import Iterator

from ttl_tools.tables import Table
from ttl_tools.tuning.result import Candidate, Effect, Tuning

_MOST_ROWS = 12
_MOST_OF_A_REASON = 3
_WIDTH = 100


def parts(tuning: Tuning) -> Iterator[Table | str]:
    yield _heading(tuning)
    yield from _ranking(tuning)
    yield from _rejections(tuning)
    if len(tuning.ranking) > 1:
        yield _effects(tuning)
    yield from _conclusion(tuning)
    notes = [*tuning.notes, *(f"The best has a warning: {it}" for it in tuning.best.warnings)]
    yield from (_wrapped(note) for note in notes)
    yield _files(tuning)


def setting(candidate: Candidate) -> str:
    return " ".join(f"{name}={value!r}" for name, value in candidate.values.items())


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=indent, subsequent_indent=indent)


def _heading(tuning: Tuning) -> str:
    size, tried = math.prod(map(len, tuning.space.values())), len(tuning.candidates)
    how = "Optuna's choice from a space" if tuning.search == "optuna" else "the whole space"
    how = "interrupted in a space" if tuning.interrupted else how
    how = f"the baseline and {how}" if tried > size else how
    counted = f" Only {', '.join(tuning.only)} counts." if tuning.only else ""
    return _wrapped(
        f"{tuning.name}: {tried:,} tried, {tried - len(tuning.ranking):,} rejected ({how} of "
        f"{size:,}). Cycles are {tuning.baseline.origin}.{counted}"
    )


def _ranking(tuning: Tuning) -> Iterator[Table | str]:
    ranking, baseline = tuning.ranking, tuning.baseline
    shown = [each for at, each in enumerate(ranking) if at < _MOST_ROWS or each is baseline]

    def row(candidate: Candidate) -> list[str]:
        speedup = f"{(baseline.cycles or 1) / (candidate.cycles or 1):.2f}x"
        speedup = "~" * tuning.gain_is_within_error(candidate) + speedup
        return [
            str(candidate.id),
            *map(repr, candidate.values.values()),
            f"{candidate.cycles:,}",
            "baseline" if candidate is baseline else speedup,
            f"{(candidate.l1_bytes or 0) / 1024:,.0f} KiB",
            candidate.verdict or "",
        ]

    titles = ["#", *tuning.space, "CYCLES", "SPEEDUP", "L1", "VERDICT"]
    yield Table(titles, list(map(row, shown)), [0, *range(len(titles) - 4, len(titles) - 1)])
    remarks = []
    if left_out := len(ranking) - len(shown):
        remarks.append(f"{left_out:,} more are in the JSON.")
    if any(map(tuning.gain_is_within_error, shown)):
        remarks.append("~ marks a gain smaller than the model's error, which a card may not show.")
    if remarks:
        yield _wrapped(" ".join(remarks))


def _rejections(tuning: Tuning) -> Iterator[str]:
    by_kind = collections.defaultdict(list)
    for candidate in sorted(tuning.candidates, key=lambda each: (each.cycles or 0, each.id)):
        if candidate.rejected:
            by_kind[candidate.rejected.partition(": ")[0]].append(candidate)
    for kind, rejected in sorted(by_kind.items()):
        lines = [f"Rejected, {kind}: {len(rejected):,}"]
        for candidate in rejected[:_MOST_OF_A_REASON]:
            cycles = f", {candidate.cycles:,} cycles" if candidate.cycles else ""
            lines.append(f"  #{candidate.id} {setting(candidate)}{cycles}")
            if why := (candidate.rejected or "").partition(": ")[2]:
                lines.append(_wrapped(why, "      "))
        if more := rejected[_MOST_OF_A_REASON:]:
            lines.append(f"  and {len(more):,} more")
        yield "\n".join(lines)


def _effects(tuning: Tuning) -> Table:
    margin = 1 + (tuning.best.expected_error_percent or 1) / 100

    def row(effect: Effect) -> list[str]:
        if effect.at_most is None:
            verdict = "unknown: no two that passed differ in it alone"
        elif effect.at_most == 1:
            verdict = "no"
        elif effect.at_most < margin:
            verdict = "hardly"
        elif effect.at_best is not None and effect.at_best < margin:
            verdict = "yes, but hardly once the others are tuned"
        else:
            verdict = "yes"
        ratios = (f"{ratio:.2f}x" if ratio else "" for ratio in (effect.at_most, effect.at_best))
        return [effect.name, *ratios, verdict]

    titles = ["SETTING", "EFFECT AT MOST", "AT THE BEST", "MATTERED"]
    return Table(titles, list(map(row, tuning.effects)), (1, 2))


def _conclusion(tuning: Tuning) -> Iterator[str]:
    best, baseline = tuning.best, tuning.baseline
    if best is baseline:
        yield "Nothing that passed is faster than the baseline, so there is nothing to change."
        return
    ratio = (baseline.cycles or 1) / (best.cycles or 1)
    sentences = [f"The best is #{best.id}, {ratio:.2f} times as fast as the baseline."]
    error = f"the model's error of {best.expected_error_percent or 0:.0f}%"
    if tuning.gain_is_within_error(best):
        sentences.append("That is within the model's error, so check it on a card.")
    elif close := tuning.close_to_best:
        others = "The next is" if close == 1 else f"The next {close} are"
        sentences.append(f"{others} within {error}, so a card may rank them otherwise.")
    if best.difference:
        sentences.append(f"Its outputs differ by up to {best.difference:.2%}, taken for rounding.")
    lines = [_wrapped(" ".join(sentences))]
    for change in tuning.changes:
        lines.append(f"  {tuning.name}:{change.line}" + ", after it" * (change.before is None))
        for sign, text in (("-", change.before or ""), ("+", change.after)):
            lines += [f"  {sign} {line}" for line in text.splitlines()]
    yield "\n".join(lines if tuning.changes else [*lines, f"  {setting(best)}"])


def _files(tuning: Tuning) -> str:
    def shown(name: str) -> str:
        path = str(tuning.folder / name)
        return shlex.quote(path.removeprefix(os.path.join(os.getcwd(), "")))

    lines = [f"The result is in {shown('tuning.json')}."]
    if tuning.best is not tuning.baseline and tuning.best.logs and tuning.baseline.logs:
        lines[0] += " To see what changed:"
        lines.append(f"  ttl-trace serve --path {shown('tuning.json')}")
        lines.append(f"  ttl-trace diff {shown(tuning.baseline.logs)} {shown(tuning.best.logs)}")
    return "\n".join(lines)

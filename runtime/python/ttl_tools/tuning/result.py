"""What a tuner found, and what follows from it. docs/tuner.md describes its JSON."""

import collections
import dataclasses
import json
from pathlib import Path
from typing import Any

from ttl_tools import tables

VERSION = 1


@dataclasses.dataclass
class Candidate:
    """One setting. Its figures are None if it did not run to its end."""

    values: dict[str, Any]
    cycles: int | None = None
    rejected: str | None = None
    id: int = 0
    origin: str | None = None
    launches: int | None = None
    l1_bytes: int | None = None
    verdict: str | None = None
    expected_error_percent: float | None = None
    # The largest relative difference of a tile from the baseline's.
    difference: float | None = None
    warnings: list[str] = dataclasses.field(default_factory=list)
    seconds: float = 0.0
    # Relative to the result's folder.
    logs: str | None = None


@dataclasses.dataclass
class Effect:
    """How much one setting mattered: the slowest over the fastest, where only it differs."""

    name: str
    at_best: float | None  # with the other settings as in the best candidate
    at_most: float | None  # with any others


@dataclasses.dataclass
class Change:
    """A line of the program. `before` is None for a new line, which goes after that one."""

    line: int
    before: str | None
    after: str


def key(values: dict[str, Any]) -> tuple[str, ...]:
    """Tells `1` from `True`, and serves for lists too."""
    return tuple(map(repr, values.values()))


@dataclasses.dataclass(repr=False)
class Tuning:
    name: str  # of the program or the function
    space: dict[str, list[Any]]
    only: list[str]
    folder: Path
    search: str  # "whole" or "optuna"
    # They are in the order in which they ended, from the baseline on.
    candidates: list[Candidate] = dataclasses.field(default_factory=list)
    interrupted: bool = False
    changes: list[Change] = dataclasses.field(default_factory=list)
    notes: list[str] = dataclasses.field(default_factory=list)

    @property
    def baseline(self) -> Candidate:
        return self.candidates[0]

    @property
    def ranking(self) -> list[Candidate]:
        """Those not rejected, from the fastest. Among equals, the one that changes least leads."""

        def order(candidate: Candidate) -> tuple[Any, ...]:
            pairs = zip(key(candidate.values), key(self.baseline.values), strict=True)
            changed = sum(new != old for new, old in pairs)
            return candidate.cycles, changed, candidate.l1_bytes, key(candidate.values)

        return sorted((each for each in self.candidates if not each.rejected), key=order)

    @property
    def best(self) -> Candidate:
        return self.ranking[0]

    def is_within_error(self, one: Candidate, other: Candidate) -> bool:
        """Whether the model's mean error is larger than what parts the two."""
        percent = max(each.expected_error_percent or 0 for each in (one, other))
        faster, slower = sorted(each.cycles or 0 for each in (one, other))
        return 100 * (slower - faster) < percent * slower

    def gain_is_within_error(self, candidate: Candidate) -> bool:
        is_gain = not candidate.rejected and (candidate.cycles or 0) < (self.baseline.cycles or 0)
        return is_gain and self.is_within_error(candidate, self.baseline)

    @property
    def close_to_best(self) -> int:
        """Counts the others that a card may rank before the best."""
        best, *others = self.ranking
        return sum(self.is_within_error(best, other) for other in others)

    @property
    def effects(self) -> list[Effect]:
        """The setting that mattered most comes first."""
        ranking, effects = self.ranking, []
        for name in self.space:
            groups = collections.defaultdict(list)
            for candidate in ranking:
                groups[key(candidate.values | {name: None})].append(candidate.cycles or 1)
            ratios = [times[-1] / times[0] if times[1:] else None for times in groups.values()]
            effects.append(Effect(name, ratios[0], max(filter(None, ratios), default=None)))
        return sorted(effects, key=lambda effect: -(effect.at_most or 0))

    def to_json(self) -> str:
        def described(candidate: Candidate) -> dict[str, Any]:
            values = {name: _plain(value) for name, value in candidate.values.items()}
            literals = {name: repr(value) for name, value in candidate.values.items()}
            is_small = self.gain_is_within_error(candidate)
            more = {"values": values, "literals": literals, "gain_within_error": is_small}
            return vars(candidate) | more

        whole = {
            "version": VERSION,
            "name": self.name,
            "origin": self.baseline.origin,
            "only": self.only,
            "space": {name: list(map(_plain, values)) for name, values in self.space.items()},
            "search": self.search,
            "interrupted": self.interrupted,
            "baseline": described(self.baseline),
            "best": described(self.best),
            "close_to_best": self.close_to_best,
            "candidates": list(map(described, self.candidates)),
            "effects": list(map(vars, self.effects)),
            "changes": list(map(vars, self.changes)),
            "notes": self.notes,
        }
        return json.dumps(whole, indent=2)

    def __repr__(self) -> str:
        from ttl_tools.tuning import text

        return tables.as_text(*text.parts(self))

    def _repr_html_(self) -> str:
        from ttl_tools.tuning import text

        return tables.as_html(*text.parts(self))


def _plain(value: Any) -> Any:
    """The value itself, or its `repr` where JSON has nothing like it."""
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        return repr(value)
    return value

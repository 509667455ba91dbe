"""Which setting to try next."""

import contextlib
import itertools
import json
import math
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ttl_tools.errors import Error
from ttl_tools.tuning import processes
from ttl_tools.tuning.result import Tuning, key

Values = dict[str, Any]
# The rest of the budget changes one setting of the best at a time, which also shows its effect.
_OPTUNAS_SHARE = 0.7
# Late in a search, Optuna often proposes what has been tried.
_PATIENCE = 8


@contextlib.contextmanager
def proposals(tuning: Tuning, budget: int) -> Iterator[Iterator[Values]]:
    """Each is new, and is chosen from the results that `tuning` has by then."""
    if tuning.search == "whole":
        yield _untried(tuning, _all(tuning.space))
        return
    with _start_optuna(tuning.space, budget) as optuna:
        try:
            yield itertools.islice(_Search(tuning, optuna).settings(budget), budget)
        finally:
            optuna.kill()


def _all(space: dict[str, list[Any]]) -> Iterator[Values]:
    return (dict(zip(space, each, strict=True)) for each in itertools.product(*space.values()))


def _untried(tuning: Tuning, settings: Iterator[Values]) -> Iterator[Values]:
    yield from (values for values in settings if key(values) != key(tuning.baseline.values))


def _start_optuna(space: dict[str, list[Any]], budget: int) -> "subprocess.Popen[bytes]":
    axes = json.dumps([[len(values), _is_ordered(values)] for values in space.values()])
    script = Path(__file__).with_name("sampler.py").read_text()
    for python in filter(os.path.exists, [sys.executable, os.environ.get("TTLC_OWN_PYTHON", "")]):
        pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        command = [python, "-c", script, axes]
        process = processes.start(command, **pipes, stderr=subprocess.DEVNULL, cwd="/")
        if process.stdout and process.stdout.readline() == b"ready\n":
            return process
        process.communicate()
    size = math.prod(map(len, space.values()))
    raise Error(
        f"{size:,} settings are more than the budget of {budget:,}, and such a search needs "
        f"Optuna, which {sys.executable} cannot import; install it with `{sys.executable} -m pip "
        f"install optuna`, or try them all with a budget of {size}"
    )


def _is_ordered(values: list[Any]) -> bool:
    is_numeric = all(type(value) in (int, float) for value in values)
    return is_numeric and values in (sorted(values), sorted(values, reverse=True))


class _Search:
    def __init__(self, tuning: Tuning, optuna: "subprocess.Popen[bytes]") -> None:
        self._tuning, self._optuna = tuning, optuna
        self._told = 0
        self._random = random.Random(0)

    def settings(self, budget: int) -> Iterator[Values]:
        tried = {key(self._tuning.baseline.values)}
        while True:
            is_late = len(tried) > _OPTUNAS_SHARE * budget
            sources = [self._neighbours() if is_late else (), self._of_optuna(), self._at_random()]
            values = next(each for each in itertools.chain(*sources) if key(each) not in tried)
            tried.add(key(values))
            yield values

    def _neighbours(self) -> Iterator[Values]:
        """Each setting in turn, from the values nearest to the best."""
        best, moves = self._tuning.best.values, []
        for name, values in self._tuning.space.items():
            literals = list(map(repr, values))
            here = literals.index(repr(best[name])) if repr(best[name]) in literals else 0
            moves += [(abs(at - here), best | {name: value}) for at, value in enumerate(values)]
        return (values for _, values in sorted(moves, key=lambda move: move[0]))

    def _of_optuna(self) -> Iterator[Values]:
        assert self._optuna.stdin and self._optuna.stdout
        for _ in range(_PATIENCE):
            self._optuna.stdin.write(json.dumps(list(self._news())).encode() + b"\n")
            self._optuna.stdin.flush()
            answer = self._optuna.stdout.readline()
            if not answer:
                raise Error("Optuna ended in the middle of the search")
            axes = zip(self._tuning.space.items(), json.loads(answer), strict=True)
            yield {name: values[index] for (name, values), index in axes}

    def _news(self) -> Iterator[tuple[list[int], float | None]]:
        literals = [list(map(repr, values)) for values in self._tuning.space.values()]
        news, self._told = self._tuning.candidates[self._told :], len(self._tuning.candidates)
        for candidate in news:
            axes = list(zip(literals, key(candidate.values), strict=True))
            # The baseline may lie outside the space.
            if all(value in axis for axis, value in axes):
                score = None if candidate.rejected else candidate.cycles
                yield [axis.index(value) for axis, value in axes], score

    def _at_random(self) -> Iterator[Values]:
        while True:
            yield {name: self._random.choice(each) for name, each in self._tuning.space.items()}

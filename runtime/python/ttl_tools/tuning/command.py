"""`ttlc tune`: the tuner for a program's constants. `tools/src/ttlc/tune.rs` has its flags."""

import ast
import json
import os
import sys
from pathlib import Path
from typing import Any

from ttl_tools import errors, program
from ttl_tools.errors import Error
from ttl_tools.tuning import constants
from ttl_tools.tuning.result import Tuning
from ttl_tools.tuning.trial import Facts
from ttl_tools.tuning.tuner import DEFAULT_BUDGET, Tuner

_INTERRUPTED = 130


def main(flags_json: str, arguments: list[str]) -> None:
    errors.install_hook()
    flags = json.loads(flags_json)
    space: dict[str, list[Any]] = {}
    for name, values in map(_parse_set, flags["set"]):
        space.setdefault(name, []).extend(values)
    # A report of each candidate's memory would go where the program's own do.
    os.environ.pop("TTLC_REPORT", None)
    tuned = _Program(flags, arguments, list(space))
    tuning = Tuner(
        name=flags["program"],
        function=tuned.run,
        space=space,
        start={},
        out=Path(flags["out"] or Path("generated", "tuning", Path(flags["program"]).stem)),
        only=flags["only"],
        budget=flags["budget"] or DEFAULT_BUDGET,
        jobs=flags["jobs"] if program.emulates(flags["device"]) else 1,
        timeout=flags["timeout"],
        tolerance=flags["tolerance"],
        complete=tuned.complete,
    ).run()
    print(tuning.to_json() if flags["json"] else errors.printable(repr(tuning)), flush=True)
    sys.exit(_INTERRUPTED if tuning.interrupted else 0)


def _parse_set(text: str) -> tuple[str, list[Any]]:
    name, equals, listed = (part.strip() for part in text.partition("="))
    problem = f"--set {text}: "
    if not (equals and name.isidentifier() and listed):
        raise Error(problem + "it should be like BLOCK=1,2,4")
    try:
        parsed = ast.parse(f"[{listed}]", mode="eval").body
        if isinstance(parsed, ast.List):
            return name, [_literal(node, problem) for node in parsed.elts]
    except (SyntaxError, ValueError, TypeError):
        pass
    raise Error(
        problem + "the values must be Python literals with commas between them, such as "
        "'GRID=(2,1),(8,4),\"full\"'; ttl_tools.tune takes any object"
    )


def _literal(node: ast.expr, problem: str) -> Any:
    """A bare word is a string, since the shell takes the quotes from `"full"`."""
    if not isinstance(node, ast.Name):
        return ast.literal_eval(node)
    if node.id in ("true", "false"):
        raise Error(f"{problem}Python spells it {node.id.title()}")
    return node.id


class _Program:
    def __init__(self, flags: dict[str, Any], arguments: list[str], names: list[str]) -> None:
        self._path, self._names = flags["program"], names
        self._how = flags["device"], flags["compiler"], "file", self._path, arguments
        self._constants = constants.Constants(self._path, names)
        self._code = self._constants.compile(os.path.abspath(self._path))

    def run(self, /, **values: Any) -> Facts:
        """Tells what each place that was reached assigns as written, in the order of the run."""
        as_written: dict[int, str] = {}

        def choose(index: int, value: Any) -> Any:
            as_written[index] = repr(value)
            chosen = values.get(self._constants.places[index].name, value)
            return value if isinstance(chosen, _Source) else chosen

        try:
            program.run(*self._how, (self._code, {constants.HOOK: choose}))
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
        return Facts(as_written)

    def complete(self, tuning: Tuning, as_written: dict[int, str]) -> None:
        places = self._constants.places
        if not tuning.baseline.values:
            for name in self._names:
                reached = {at: text for at, text in as_written.items() if places[at].name == name}
                tuning.baseline.values[name] = self._value_as_written(name, reached, tuning.notes)
        best = {} if tuning.best is tuning.baseline else tuning.best.values
        tuning.changes = self._constants.changes(
            {
                index: best[places[index].name]
                for index, text in as_written.items()
                if best and text != repr(best[places[index].name])
                if not isinstance(best[places[index].name], _Source)
            }
        )

    def _value_as_written(self, name: str, reached: dict[int, str], notes: list[str]) -> Any:
        lines = [str(self._constants.places[index].statement.lineno) for index in reached]
        texts = list(dict.fromkeys(reached.values()))
        if not texts:
            raise Error(f"{self._path} never reaches an assignment to `{name}`, so it is not set")
        if len(texts) > 1:
            notes.append(f"{name} is assigned at lines {' and '.join(lines)}. A value sets each.")
            return _Source(" then ".join(texts))
        try:
            return ast.literal_eval(texts[0])
        except (SyntaxError, ValueError):
            return _Source(texts[0])


class _Source(str):
    """A value as written that is no literal. A search may keep it while it changes others."""

    __repr__ = str.__str__

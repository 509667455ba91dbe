"""`ttl_tools.profile()`: the reports of launches as objects, with nothing printed."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ttl_tools import card, errors, figures, foreign, installed, launcher, settings, tables, tt_lang
from ttl_tools.figures import Launch, Origin, ReportWarning

_MOST_ROWS = 50


class Profile(launcher.Observer):
    """What was launched inside one `with ttl_tools.profile()`. It fills as the launches end."""

    def __init__(self) -> None:
        self.launches: list[Launch] = []
        # Those of all launches, once each.
        self.warnings: list[ReportWarning] = []
        # The folder that `ttl-trace` can read the same launches from.
        self.logs: Path | None = None

    @property
    def cycles(self) -> int:
        """Adds up all launches."""
        return sum(launch.cycles for launch in self.launches)

    @property
    def origin(self) -> Origin | None:
        return self.launches[0].origin if self.launches else None

    def after_launch(
        self, plan: dict[str, Any], tensors: launcher.NamedTensors, answer: Any
    ) -> None:
        report, self.logs = answer["report"], Path(answer["logs"])
        warnings = {each["message"]: each for each in report["warnings"]}
        for message in answer["said"]:
            warnings.setdefault(message, {"kind": "note", "message": message})
        shared = report | {"warnings": list(warnings.values())}
        self.launches += [figures.from_json(Launch, shared | each) for each in report["programs"]]
        found = figures.from_json(list[ReportWarning], shared["warnings"])
        self.warnings = list(dict.fromkeys([*self.warnings, *found]))

    def __repr__(self) -> str:
        return tables.as_text(*self._parts())

    def _repr_html_(self) -> str:
        return tables.as_html(*self._parts())

    def _parts(self) -> list[tables.Table | str]:
        warnings = [f"warning: {warning.message}" for warning in self.warnings]
        if not self.launches:
            return ["No launch was profiled.", *warnings]
        rows = [
            [str(at), each.name, f"{each.cycles:,}", str(each.nodes.count), str(each.verdict or "")]
            for at, each in enumerate(self.launches[:_MOST_ROWS])
        ]
        titles = ["", "OPERATION", f"CYCLES ({self.origin})", "NODES", "VERDICT"]
        left_out = len(self.launches) - len(rows)
        more = [f"{left_out:,} more are in `launches`."] if left_out else []
        return [tables.Table(titles, rows, (0, 2, 3)), *more, *warnings]


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Profiles the lines of what is launched inside, and prints nothing.

    with ttl_tools.profile() as run:
        operation(a, b, y)
    print(run.launches[0].cycles, run.launches[0].verdict)
    """
    run = Profile()
    with observing(run):
        yield run


@contextlib.contextmanager
def observing(observer: launcher.Observer) -> Iterator[None]:
    outer_warnings, errors.held_warnings = errors.held_warnings, []
    launcher.observers.append(observer)
    try:
        with settings.overridden(mode="lines", quiet=True):
            _step_in()
            yield
    finally:
        launcher.observers.remove(observer)
        errors.held_warnings = outer_warnings


def _step_in() -> None:
    """Under plain `python`, nothing of ours has yet come between tt-lang and the device."""
    if installed.tt_lang() is not None:
        tt_lang.ask_for_mlir()
    if card.in_use():
        module = sys.modules["ttnn"]
        vars(module)["generic_op"] = foreign.observed(module.generic_op)
    elif "ttnn" not in sys.modules and (real_ttnn := installed.real_ttnn()):
        card.prepare(real_ttnn)

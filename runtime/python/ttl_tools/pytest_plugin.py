"""Shows the reports of each test's launches under its name, whatever pytest captures.

`ttlc` names this module in `PYTEST_PLUGINS`. The reports travel with pytest's own report of the
test, so that they also come back from the workers of pytest-xdist.
"""

import os
import re
from collections.abc import Generator
from typing import Any

import pytest

from ttl_tools import host, settings, testing

_STYLE = re.compile(r"\x1b\[[0-9;]*m")

# pytest imports its plugins before it starts to capture, so these are still the terminal.
host.streams = os.dup(1), os.dup(2)


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        # A worker's stdout leads nowhere.
        host.streams = host.streams[1], host.streams[1]
        return
    if getattr(config.option, "dist", "no") != "no" and settings.current().serve:
        raise pytest.UsageError(
            "--serve shows one process's launches, and pytest-xdist starts several; "
            "leave out -n, or run `ttl-trace serve` afterwards"
        )
    config.pluginmanager.register(_Printer(config))


def _named(name: str) -> Generator[None, Any, None]:
    outer, testing.running = testing.running, name
    yield
    testing.running = outer


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, Any, None]:
    yield from _named(f"{item.nodeid} (setup)")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, Any, None]:
    yield from _named(item.nodeid)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_teardown(item: pytest.Item) -> Generator[None, Any, None]:
    yield from _named(f"{item.nodeid} (teardown)")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    outcome = yield
    outcome.get_result().ttlc_reports = _take_reports()


def _take_reports() -> str:
    text = "".join(testing.reports)
    testing.reports.clear()
    return text


class _Printer:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # pytest keeps its reports until it ends.
        self._show(vars(report).pop("ttlc_reports", ""))

    def pytest_sessionfinish(self) -> None:
        """A test that was interrupted gets no report of pytest's."""
        self._show(_take_reports())

    def _show(self, text: str) -> None:
        if not text:
            return
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if terminal is None:
            print(_STYLE.sub("", text), end="", flush=True)
            return
        terminal.write("\n\n" + (text if terminal.hasmarkup else _STYLE.sub("", text)), flush=True)

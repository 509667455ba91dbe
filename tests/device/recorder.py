"""A pytest plugin that notes each test as it starts and ends, since a simulator may end pytest.

Run as a program, this is pytest with the plugin, which `ttlc` can put on either device.
"""

import faulthandler
import json
import os
import sys
from pathlib import Path

import pytest

RECORD = "TTL_TEST_RECORD"
LOGS = "TTL_TEST_LOGS"
# A test that takes longer has hung the device.
_MOST_SECONDS = 1800


def _note(**entry):
    with open(os.environ[RECORD], "a") as file:
        print(json.dumps(entry), file=file)


def _launches():
    file = Path(os.environ[LOGS], "launches.jsonl")
    return len(file.read_text().splitlines()) if file.exists() else 0


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    _note(test=item.nodeid, outcome="started")
    faulthandler.dump_traceback_later(_MOST_SECONDS, exit=True, file=sys.__stderr__)
    first = _launches()
    result = yield
    faulthandler.cancel_dump_traceback_later()
    _note(test=item.nodeid, logs=os.environ[LOGS], launches=[first, _launches()])
    return result


def pytest_runtest_logreport(report):
    if report.skipped:
        _note(test=report.nodeid, outcome="not run", why=report.longrepr[2].split(": ", 1)[-1])
    elif report.failed:
        _note(test=report.nodeid, outcome="failed", why=report.longreprtext)
    elif report.when == "call":
        _note(test=report.nodeid, outcome="passed", **dict(report.user_properties))


if __name__ == "__main__":
    sys.exit(pytest.main(["-p", "device.recorder", *sys.argv[1:]]))

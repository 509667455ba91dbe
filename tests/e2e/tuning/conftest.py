import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def tunable(workspace):
    shutil.copy(Path(__file__).parents[1] / "programs" / "tunable.py", workspace.folder)


@pytest.fixture
def tune(workspace):
    """Writes program.py, and gives the JSON of `ttlc tune` with a `--set` for each of `sets`."""

    def run(source, *sets, flags=()):
        workspace.write("program.py", source)
        words = [word for each in sets for word in ("--set", each)]
        return json.loads(workspace.ttlc("tune", "program.py", "--json", *words, *flags).stdout)

    return run

"""TT-NN Visualizer's answers on given reports."""

import json
import subprocess

from harness import TOOLS
from harness.commands import environment
from harness.peers import peer


def command(home, reports, routes):
    """The arguments for `subprocess` that ask `routes` of each (memory, performance) pair."""
    requests = [
        {"memory": str(memory), "performance": performance and str(performance), "routes": routes}
        for memory, performance in reports
    ]
    (home / "requests.json").write_text(json.dumps(requests))
    python = peer("ttnn-visualizer") / "bin/python"
    settings = environment(
        HOME=home,
        APP_DATA_DIRECTORY=home,
        REPORT_DATA_DIRECTORY=home / "reports",
        USAGE_RECORDING_DISABLED="true",
    )
    arguments = [python, TOOLS / "visualizer_routes.py", "requests.json", home]
    return {"args": arguments, "cwd": home, "env": settings}


def answers(home, reports, routes):
    """For each report, each route's JSON, or None where the Visualizer failed."""
    subprocess.run(**command(home, reports, routes), check=True)

    def load(path):
        return json.loads(path.read_text()) if path.exists() else None

    return [
        {route: load(home / f"{number}-{index}.json") for index, route in enumerate(routes)}
        for number in range(len(reports))
    ]

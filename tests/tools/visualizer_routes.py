"""Asks TT-NN Visualizer's routes, without a socket. Run it with the Visualizer's Python.

    visualizer_routes.py REQUESTS.json OUT

Each request is {"memory", "performance", "routes"}. The answer to route R of request N goes to
OUT/N-R.json, and the seconds that each took to OUT/seconds.json.
"""

import json
import sys
import time
from pathlib import Path

from ttnn_visualizer.app import create_app
from ttnn_visualizer.instances import create_instance_from_local_paths


def main():
    requests, out = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
    app, seconds = create_app(), []
    for number, request in enumerate(requests):
        with app.app_context():
            paths = request["memory"], request["performance"]
            instance = create_instance_from_local_paths(*paths).instance_id
        for index, route in enumerate(request["routes"]):
            start = time.perf_counter()
            url = f"/api/{route}{'&' if '?' in route else '?'}instanceId={instance}"
            answer = app.test_client().get(url)
            seconds.append(time.perf_counter() - start)
            if answer.status_code == 200:
                (out / f"{number}-{index}.json").write_bytes(answer.data)
            else:
                print(f"{request['memory']}: {route}: status {answer.status_code}")
    (out / "seconds.json").write_text(json.dumps(seconds))


if __name__ == "__main__":
    main()

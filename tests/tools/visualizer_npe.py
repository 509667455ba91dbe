"""Times TT-NN Visualizer's timeline routes, without a socket. Run it with the Visualizer's Python.

    visualizer_npe.py TIMELINE STEP...

Prints the seconds that its summary took, for which it builds its index, and then each step's.
"""

import json
import sys
import time

from ttnn_visualizer.app import create_app
from ttnn_visualizer.extensions import db
from ttnn_visualizer.models import InstanceTable


def main():
    timeline, *steps = sys.argv[1:]
    app, seconds = create_app(), []
    with app.app_context():
        db.session.add(InstanceTable(instance_id="bench", active_report={}, npe_path=timeline))
        db.session.commit()
    for route in ["summary?", *(f"window?t={step}&" for step in steps)]:
        start = time.perf_counter()
        answer = app.test_client().get(f"/api/npe/{route}instanceId=bench")
        seconds.append(time.perf_counter() - start)
        assert answer.status_code == 200, (route, answer.status_code)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()

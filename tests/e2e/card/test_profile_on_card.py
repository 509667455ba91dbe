"""`ttl_tools.profile()` and the tuner on the fake `ttnn`."""

import json


def test_a_launch_is_measured_and_nothing_is_printed(workspace, on_card):
    steps = """
        import ttl_tools
        with ttl_tools.profile() as run:
            move(x, y)
        [launch] = run.launches
        print(launch.name, launch.origin, launch.cycles, launch.expected_error)
    """
    result = on_card(steps)
    [program] = workspace.trace_json("lines")["programs"]
    assert (result.stdout, result.stderr) == (f"move measured {program['duration']} None\n", "")


def test_candidates_take_turns(workspace, on_card):
    steps = """
        import os, time
        N = 0
        os.mkdir("card in use")
        move(x, y)
        time.sleep(0.2)
        os.rmdir("card in use")
    """
    on_card(steps)
    env = {"PYTHONPATH": __file__.rpartition("/")[0] + "/fake", "PYTHONDONTWRITEBYTECODE": 1}
    flags = "--device", "card", "--jobs", "4", "--json"
    result = json.loads(
        workspace.ttlc("tune", "program.py", "--set", "N=1,2,3", *flags, env=env).stdout
    )
    assert result["origin"] == "measured"
    assert [each["rejected"] for each in result["candidates"]] == [None] * 4

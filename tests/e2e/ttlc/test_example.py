"""`ttlc example`, for someone who has nothing but the commands."""

import shlex

from harness import BINARIES, EXAMPLES


def test_every_example_is_listed(workspace):
    listed = [line.split()[0] for line in workspace.ttlc("example").stdout.splitlines()[:-2]]
    assert sorted(listed) == sorted(path.stem for path in EXAMPLES.rglob("*.py"))


def test_an_example_runs_by_the_commands_that_it_prints(workspace):
    said = workspace.ttlc("example", "add").stdout.splitlines()
    written = {path.name for path in workspace.folder.iterdir()}
    assert written == {path.name for path in (EXAMPLES / "metalium").glob("*.*")}
    [(command, *arguments)] = map(shlex.split, said[1:])
    assert "Verdict" in workspace.run(BINARIES / command, *arguments).stdout


def test_a_file_of_that_name_is_kept(workspace):
    workspace.ttlc("example", "eltwise")
    workspace.ttlc("example", "eltwise.py")
    assert [path.name for path in workspace.folder.iterdir()] == ["eltwise.py"]
    own = workspace.write("writer.cpp", "mine")
    assert "writer.cpp is already here" in workspace.ttlc("example", "add", status=1).stderr
    assert own.read_text() == "mine" and not (workspace.folder / "add.py").exists()


def test_an_unknown_name_gets_the_known_ones(workspace):
    assert "softmax" in workspace.ttlc("example", "sotfmax", status=1).stderr

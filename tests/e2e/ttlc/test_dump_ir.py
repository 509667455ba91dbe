"""`ttlc --dump-ir`. Its files for tt-lang's MLIR are tested with the other uses of a module."""

from harness import EXAMPLES

ELTWISE = (EXAMPLES / "eltwise.py").read_text()
NAMES = """
    front-end remove-dead-code tile-values check-writes untangle-blocks insert-releases
    insert-barriers defer-checks store-in-place shadow-blocks expand-functions fuse-expressions
    assign-buffers lower-tiles lower-data-movement share-calls lower-scalars convert-to-emitc
    insert-signposts
""".split()
STAGES = [f"{number:02}-{name}" for number, name in enumerate(NAMES)]


def stages_in(folder):
    return {file.stem: file.read_text() for file in sorted(folder.glob("*.mlir"))}


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_each_thread_is_written_after_each_pass(workspace):
    moves_away = ELTWISE.replace("import ttl\n", "import os, ttl\nos.chdir('elsewhere')\n")
    (workspace.folder / "elsewhere").mkdir()
    said = workspace.program(moves_away, "--auto-profile", "--dump-ir", "ir").stderr
    [folder] = (workspace.folder / "ir").iterdir()
    assert f"the IR of `{workspace.launches()[0]['operation']}` is in {folder}\n" in said
    for thread in ("reader", "compute", "writer"):
        assert list(stages_in(folder / thread)) == STAGES

    compute = stages_in(folder / "compute")

    def stages_with(text):
        return [stage for stage, ir in compute.items() if text in ir]

    assert stages_with('"ttl.store"') == STAGES[: NAMES.index("lower-tiles")]
    assert stages_with('"ttl.wait"') == STAGES[: NAMES.index("lower-data-movement")]
    assert stages_with("DeviceZoneScopedN") + stages_with("counters::") == STAGES[-1:]
    line = moves_away[: moves_away.index("y_blk.store")].count("\n") + 1
    [store] = [op for op in compute["00-front-end"].splitlines() if '"ttl.store"' in op]
    assert f'program.py":{line}:' in store


def test_what_is_in_the_folder_is_left_alone(workspace):
    workspace.program(ELTWISE, "--dump-ir", "ir")
    [first] = (workspace.folder / "ir").iterdir()
    (first / "compute/00-front-end.mlir").write_text("edited")
    workspace.write("ir/notes.txt", "mine")
    workspace.write(f"ir/{first.name}-2", "a file in the way")
    before = files_in(workspace.folder / "ir")
    workspace.program(ELTWISE, env={"TTLC_DUMP_IR": "ir"})
    assert files_in(workspace.folder / "ir").items() > before.items()
    assert list(stages_in(first.with_name(f"{first.name}-3") / "compute")) == STAGES


def test_the_stages_before_a_refusal_are_kept(workspace):
    twice = ELTWISE.replace("y_blk.store(", "y_blk.push(); y_blk.store(")
    said = workspace.program(twice, "--dump-ir", "ir", status=1).stderr
    assert "is used after it was released" in said
    [folder] = (workspace.folder / "ir").iterdir()
    assert list(stages_in(folder / "compute")) == STAGES[: NAMES.index("insert-releases")]


def test_a_folder_that_cannot_be_made_is_one_message(workspace):
    taken = workspace.write("ir", "a file")
    said = workspace.program(ELTWISE, "--dump-ir", "ir", status=1).stderr
    assert f"cannot write the IR to {taken}" in said and "Traceback" not in said
    assert taken.read_text() == "a file"

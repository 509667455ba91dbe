import pytest


@pytest.fixture
def memory(workspace):
    """Saves a report and returns the JSON of `ttl-trace memory`, once its text has been checked."""

    def run(report, *flags):
        (workspace.folder / "run/db.sqlite").unlink(missing_ok=True)
        report.save(workspace.folder / "run")
        text = workspace.trace("memory", "--path", "run", *flags).stdout
        assert max(map(len, text.splitlines())) <= 100
        result = workspace.trace_json("memory", "--path", "run", *flags)
        return result | {"text": " ".join(text.split())}

    return run

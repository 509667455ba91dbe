"""What the launcher shares with `pytest_plugin`, which it cannot import without pytest."""

# The name of the test that is running.
running: str | None = None
# The reports of its launches, which pytest has yet to show.
reports: list[str] = []

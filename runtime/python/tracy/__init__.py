"""Stands in for tt-metal's `tracy` on the emulator, where the real one is not installed."""

from typing import NoReturn


def signpost(header: str, message: str | None = None) -> None:
    """Puts a named mark between two ops of the ops CSV."""
    import ttnn

    note = f"\n{message}" if message else ""
    ttnn.tracy_message(f"`TT_SIGNPOST: {header}{note}`")


def __getattr__(name: str) -> NoReturn:
    raise AttributeError(
        f"tracy.{name} is not in the emulator's stand-in for tracy, which has only signpost; "
        "`ttlc --report` records the run"
    )

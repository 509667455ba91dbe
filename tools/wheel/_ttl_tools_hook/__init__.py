"""Lets plain `python` import our `ttl`, `ttnn` and `tracy`, where no other is installed.

The wheel's `.pth` file imports this into every Python that starts, so it loads nothing until one
of these names is asked for. A folder on `sys.path` would not do: it would come before a later
site folder, and before an editable install of tt-metal. The packages themselves are inside `ttlc`.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

_PACKAGES = ("ttl", "ttnn", "tracy", "ttl_tools")


class _LastResort:
    def __init__(self) -> None:
        self.folder: str | None = None
        self.is_asking = False

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> "ModuleSpec | None":
        if name not in _PACKAGES or self.is_asking or self._others_have(name):
            return None
        # tt-lang and its simulator look for `ttnn`, and would take the stand-in for it.
        if name in ("ttnn", "tracy") and self._others_have("ttl"):
            return None
        if name == "tracy" and self._others_have("ttnn"):
            return None
        from importlib.machinery import PathFinder

        self.folder = self.folder or _unpack()
        return PathFinder.find_spec(name, [os.path.join(self.folder, name)])

    def _others_have(self, name: str) -> bool:
        # Python holds its import lock around each finder, so no other thread sees the flag.
        self.is_asking = True
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            return any(finder.find_spec(name, None) for finder in finders)
        finally:
            self.is_asking = False


def _unpack() -> str:
    """The folder with the packages of the `ttlc` that came in this wheel."""
    import subprocess
    from importlib import metadata

    listed = [file.locate() for file in metadata.files("ttl-tools") or [] if file.name == "ttlc"]
    # `pip install --target` moves the commands after it has listed them.
    moved = os.path.join(os.path.dirname(os.path.dirname(__file__)), "bin", "ttlc")
    ttlc = next(filter(os.path.exists, [moved, *map(str, listed)]), None)
    if ttlc is None:
        raise ImportError("ttl-tools is installed, but its ttlc is gone; install it again")
    answer = subprocess.run([ttlc, "--packages-for-python"], capture_output=True)
    if answer.returncode != 0:
        raise ImportError(f"{ttlc} failed: {answer.stderr.decode(errors='replace').strip()}")
    os.environ["TTLC_EXECUTABLE"] = os.path.normpath(ttlc)
    return os.fsdecode(answer.stdout)


sys.meta_path.append(_LastResort())

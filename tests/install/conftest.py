"""Builds the project in each way that a user can.

The wheel is the one that `make wheel` has built. The other ways build the last commit outside the
checkout, and there only the installs are under test, so nothing is optimised.
"""

import shutil
import subprocess

import pytest

from harness import ROOT
from harness.commands import Workspace

BUILD_SECONDS = 3600
TARGET = ROOT / "target/install"


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """Runs a command that compiles the project."""
    # `cargo install --git` would take our crates of an earlier commit for fresh.
    for fingerprint in TARGET.glob("release/.fingerprint/ttl-*"):
        shutil.rmtree(fingerprint)
    builder = Workspace(tmp_path_factory.mktemp("build"))
    settings = {"CARGO_TARGET_DIR": TARGET, "CARGO_PROFILE_RELEASE_OPT_LEVEL": 0}
    return lambda *command, env=None: builder.run(
        *command, env=settings | (env or {}), timeout=BUILD_SECONDS
    )


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The URL of a clone."""
    clone = tmp_path_factory.mktemp("clone") / "ttl-tools"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    return clone.as_uri()


@pytest.fixture(scope="session")
def wheel():
    [wheel] = (ROOT / "target/wheels").glob("*.whl")
    return wheel

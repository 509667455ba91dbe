"""`ttl-trace sync` against a real sshd."""

import getpass
import json
import os
import socket
import subprocess

import pytest

from harness import BINARIES
from harness.commands import environment
from harness.sshd import HOST, relaying, running
from harness.store import dated, files_of, memory_report, performance_report

MIB = 2**20


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    with running(tmp_path_factory.mktemp("sshd")) as sshd:
        yield sshd


@pytest.fixture
def remote(workspace):
    """A run with a file that does not compress."""
    folder = performance_report(memory_report(workspace.folder / "remote" / "run", 2))
    (folder / "large").write_bytes(os.urandom(2 * MIB))
    return folder


@pytest.fixture
def sync(workspace, store, sshd):
    def run(path, *flags, config=None, status=0):
        words = ("sync", f"{HOST}:{path}", "-F", config or sshd.config(), *flags)
        result = workspace.trace(*words, status=status, env=store.env)
        return json.loads(result.stdout) if "--json" in flags else result.stdout + result.stderr

    return run


def counts(synced):
    return [synced[f"{kind}_files"] for kind in ("copied", "unchanged", "removed")]


def test_only_what_changed_is_copied_and_what_is_gone_is_dropped(store, sshd, sync, serve, remote):
    client = serve()
    with relaying(sshd) as relay:
        config = sshd.config("relayed", port=relay.port)
        first = sync(remote, "--json", config=config)
        assert counts(first) == [4, 0, 0] and relay.received > 2 * MIB
        assert store.copies() == {"box:run": files_of(remote)}
        assert client.operations(first["id"]) == 2
        client.post("catalog/rename", {"copy": first["id"], "name": "mine"})

        relay.received = 0
        memory_report(remote, 3)
        (remote / "profile_log_device.csv").unlink()
        second = sync(f"{remote}/../run/", "--json", config=config)
        assert counts(second) == [1, 2, 1] and relay.received < MIB / 8
    assert second["copied_bytes"] == (remote / "db.sqlite").stat().st_size
    assert store.copies() == {"mine": files_of(remote)}
    assert client.operations(first["id"]) == 3
    assert len(list(store.root.glob("reports/*/*/files"))) == 1

    sync(remote)
    revision = client.reports()["mine"]["revision"]
    assert "mine: copied 0 files (0 B), 3 unchanged, 0 removed" in sync(remote)
    assert client.reports()["mine"]["revision"] == revision

    # Neither its size nor its time of writing gives this change away.
    before = (remote / "large").stat()
    (remote / "large").write_bytes(os.urandom(2 * MIB))
    os.utime(remote / "large", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(sync(remote, "--json")) == [1, 2, 0]
    assert store.copies() == {"mine": files_of(remote)}


def test_a_folder_above_reports_is_listed_and_only_they_are_copied(workspace, store, sshd, sync):
    metal = sshd.home / "metal"
    memory = dated(memory_report(metal / "generated/ttnn/reports/bert"), 2000)
    timing = dated(performance_report(metal / "generated/profiler/reports/2026_01_02"), 1000)
    wanted = files_of(metal)
    for name in ("README.md", "build/lib.so", f"{memory}/tensors/1.bin", f"{timing}/host.tracy"):
        workspace.write(metal / name, "no page reads this")
    (memory / "key").symlink_to(sshd.folder / "client")

    def listed():
        reports = sync("~/metal", "--list", "--json")["reports"]
        return [(report["path"], report["parts"], report["copy"]) for report in reports]

    assert listed() == [
        (str(memory), ["memory"], "absent"),
        (str(timing), ["ops", "logs"], "absent"),
    ]
    assert store.copies() == {}
    assert "lacks generated/ttnn/reports/bert/key" in sync(
        "metal", "--name", "all", "--save", "lab"
    )
    assert store.copies() == {"all": wanted}
    performance_report(timing, 5)
    assert [copy for *_, copy in listed()] == ["outdated", "current"]
    table = workspace.trace("sync", "lab", "--list", env=store.env).stdout
    assert "2 reports in" in table and "outdated  ops CSV, device log" in table
    assert (
        "saved connection, which are lab"
        in workspace.trace("sync", "typo", status=1, env=store.env).stderr
    )

    sync(timing / "ops_perf_results.csv", "--name", "one file")
    assert list(store.copies()["one file"]) == ["ops_perf_results.csv"]
    assert "holds no memory report" in sync("metal/build", status=1)
    assert "box has no `metal/absent`" in sync("metal/absent", status=1)


def test_no_path_or_file_name_is_an_option_or_a_shell_word(workspace, store, sshd, sync):
    name = '-rf it\'s "a b" $(touch hit) `touch hit`;touch hit * \\n é%s '
    folder = memory_report(sshd.home / name)
    for file in ("--checkpoint-action=exec=touch hit", "two\nlines", "back\\slash", "x" * 200):
        (folder / file).write_text(file)
    wanted = files_of(folder)
    (folder / ".DS_Store").touch()
    assert counts(sync(name, "--json", "--name", "odd")) == [5, 0, 0]
    assert store.copies() == {"odd": wanted}
    assert [*sshd.home.rglob("hit"), *workspace.folder.rglob("hit")] == []


def test_a_host_or_user_that_could_be_one_never_reaches_ssh(workspace, store, sshd):
    for login in (
        "-oProxyCommand=touch hit",
        "-v@box",
        "a b",
        "$(touch hit)@box",
        "box;id",
        "@box",
    ):
        words = ("sync", "-F", sshd.config(), "--", f"{login}:run")
        assert (
            "name, which has only letters"
            in workspace.trace(*words, status=1, env=store.env).stderr
        )
    planted = workspace.write(store.root / "reports" / "config", sshd.config().read_text())
    refusal = workspace.trace("sync", "box:run", "-F", planted, status=1, env=store.env).stderr
    assert "lies in the store" in refusal


def test_each_failure_to_log_in_says_what_to_do(workspace, store, sshd, sync, remote):
    wrong_key = sshd.config("wrong", key="stranger")
    assert "accepted none of your keys" in sync(remote, config=wrong_key, status=1)
    unknown = sshd.config("unknown", host_key=None)
    refusal = sync(remote, config=unknown, status=1)
    assert f"the host key of box is not known. Run `ssh -F {unknown} box` once" in refusal
    assert (sshd.folder / "unknown.known_hosts").read_text() == ""
    changed = sshd.config("changed", host_key="stranger")
    assert "the host key of box has changed" in sync(remote, config=changed, status=1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        closed = sshd.config("closed", key="stranger", port=deaf.getsockname()[1])
        assert "cannot reach box" in sync(remote, "--test", config=closed, status=1)
        assert "as the identity file" in sync(remote, "-i", "absent", status=1)
        assert (store.copies(), store.drafts()) == ({}, [])

        flags = ("-F", closed, "--port", sshd.port, "--identity", sshd.folder / "client", "--test")
        target = f"{getpass.getuser()}@{HOST}:{remote}"
        assert "can be read" in workspace.trace("sync", target, *flags, env=store.env).stdout


def test_a_dropped_or_killed_sync_leaves_the_earlier_copy_whole(store, sshd, sync, remote):
    sync(remote)
    earlier = store.copies()
    memory_report(remote, 3)
    (remote / "large").write_bytes(os.urandom(2 * MIB))
    with relaying(sshd) as relay:
        config = sshd.config("relayed", port=relay.port)
        relay.limit = MIB
        assert "the connection to box was lost" in sync(remote, config=config, status=1)
        assert (store.copies(), store.drafts()) == (earlier, [])

        relay.received, relay.stalls = 0, True
        relay.reached.clear()
        command = [BINARIES / "ttl-trace", "sync", f"{HOST}:{remote}", "-F", config]
        with subprocess.Popen(command, env=environment(**store.env)) as doomed:
            try:
                assert relay.reached.wait(60)
                # Another sync meanwhile leaves this one's draft alone.
                sync(remote / "db.sqlite", "--name", "other")
                assert len(store.drafts()) == 1
            finally:
                doomed.kill()
    assert store.copies()["box:run"] == earlier["box:run"] and len(store.drafts()) == 1
    assert counts(sync(remote, "--json")) == [2, 2, 0]
    assert store.copies()["box:run"] == files_of(remote) and store.drafts() == []

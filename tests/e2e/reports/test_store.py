"""Uploads, and what the store promises: a version, whole copies, and nothing outside it."""

import gzip
import io
import json
import os
import shutil
import subprocess
import tarfile
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BINARIES, ROOT
from harness.commands import environment
from harness.server import Served
from harness.store import Client, eventually, files_of, memory_report, performance_report, tar_of

VERSION_1 = ROOT / "tests" / "fixtures" / "store-1"


@pytest.fixture
def files(workspace):
    """Those of a run, in the folder `run`."""
    performance_report(memory_report(workspace.folder / "source" / "run", 2))
    return files_of(workspace.folder / "source")


def zip_of(*members):
    packed = io.BytesIO()
    with warnings.catch_warnings(), zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        warnings.simplefilter("ignore")
        for name, contents in members:
            archive.writestr(name, contents)
    return packed.getvalue()


def zstd_frame(*blocks):
    """A block is bytes, or a number of zeros. See RFC 8878, section 3.1.1."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58"
    for number, block in enumerate(blocks, 1):
        size, kind, data = (block, 1, b"\0") if isinstance(block, int) else (len(block), 0, block)
        frame += (size << 3 | kind << 1 | (number == len(blocks))).to_bytes(3, "little") + data
    return frame


def zstd_of(data):
    return zstd_frame(*(data[at : at + 65536] for at in range(0, len(data), 65536)))


def test_every_format_arrives_whole(store, serve, files):
    client = serve()
    tar = tar_of(*files.items())
    windows = [(name.replace("/", "\\"), data) for name, data in files.items()]
    archives = {
        "tar": tar,
        "gzip": gzip.compress(tar[:700]) + gzip.compress(tar[700:]),
        "zstd": zstd_of(tar),
        # Parallel compressors begin with a frame to skip.
        "pzstd": bytes.fromhex("502a4d18 04000000 00000000") + zstd_of(tar),
        "zip": zip_of(("run/", b""), ("__MACOSX/run/._db.sqlite", b"x"), *files.items()),
        "windows": zip_of(*windows),
    }
    for name, archive in archives.items():
        uploaded = client.upload(name, archive)
        assert uploaded["warnings"] == [] and client.operations(uploaded["id"]) == 2
    assert store.copies() == dict.fromkeys(archives, files)
    assert client.parts() == {name: ["memory", "ops", "logs"] for name in archives}
    assert store.root.stat().st_mode & 0o777 == 0o700


def test_a_bad_archive_is_refused_with_its_cause_and_leaves_nothing(workspace, store, serve, files):
    client = serve()
    good, outside = list(files.items()), workspace.folder / "escaped"
    tar, climb = tar_of(*good), "../" * 5 + "escaped"
    huge = tarfile.TarInfo("run/profile_log_device.csv")
    huge.size = 2**30 + 1
    long_name = tarfile.TarInfo("name")
    long_name.type, long_name.size = tarfile.GNUTYPE_LONGNAME, 2**32
    checked = gzip.compress(tar)
    cases = [
        *((pack(*good, (climb, b"x")), "leads outside") for pack in (tar_of, zip_of)),
        *((pack(*good, (str(outside), b"x")), "leads outside") for pack in (tar_of, zip_of)),
        (zip_of(*good, (climb.replace("/", "\\"), b"x")), "leads outside"),
        (tar_of(*good, good[0]), "takes the place of an earlier one"),
        (tar_of(*good, ("run", b"x")), "takes the place of an earlier one"),
        (tar_of(*good, ("run/db.sqlite/x", b"x")), "takes the place of an earlier one"),
        (zip_of(*good, good[0]), "two entries have one name"),
        (tar_of(*good, ("a/" * 40 + "x", b"x")), "too long or too deep"),
        (tar[:3000], "cut short"),
        # Between two entries, where only the missing end mark tells.
        (tar_of(("ops_perf_results.csv", b"x" * 512))[:1024], "cut short"),
        (checked[:-8] + bytes(4) + checked[-4:], "damaged"),
        (zip_of(*good)[:-30], "damaged"),
        (zstd_frame(long_name.tobuf(), *[2**17] * 2**15), "a header is far too long"),
        (b"", "not a zip or a tar"),
        (gzip.compress(b"text"), "not a zip or a tar"),
        (tar_of(("notes.txt", b"text")), "holds no memory report"),
    ]
    for archive, cause in cases:
        assert cause in client.upload("bad", archive, status=422)["error"]
    bomb = zstd_frame(huge.tobuf(), *[2**17] * (2**13 + 1))
    assert "more than 1,073,741,824 bytes" in client.upload("bomb", bomb, status=413)["error"]
    assert "1 to 200 characters" in client.upload(" ", tar, status=400)["error"]
    assert (store.copies(), store.drafts(), outside.exists()) == ({}, [], False)


def test_links_devices_and_pointers_reach_nothing_outside(workspace, store, serve):
    private = performance_report(workspace.folder / "reports" / "private")
    before, csv = files_of(private), str(private / "ops_perf_results.csv")
    database = memory_report(workspace.folder / "nosy", performance=private) / "db.sqlite"
    report = ("db.sqlite", database.read_bytes())
    tar = tar_of(
        report,
        ("out", {"type": tarfile.SYMTYPE, "linkname": str(private)}),
        ("out/planted", b"x"),
        ("ops_perf_results.csv", {"type": tarfile.LNKTYPE, "linkname": csv}),
        ("twin", {"type": tarfile.LNKTYPE, "linkname": "out/planted"}),
        ("profile_log_device.csv", {"type": tarfile.FIFOTYPE}),
        ("device", {"type": tarfile.CHRTYPE}),
    )
    link = zipfile.ZipInfo("ops_perf_results.csv")
    link.external_attr = 0o120777 << 16
    client = serve()
    [warning] = client.upload("tar", tar)["warnings"]
    assert (
        "lacks out, ops_perf_results.csv, profile_log_device.csv and 1 more" in warning["message"]
    )
    client.upload("zip", zip_of(report, (link, csv)))
    assert client.parts() == {"tar": ["memory"], "zip": ["memory"]}
    stored = {"tar": dict([report]) | {"out/planted": b"x", "twin": b"x"}, "zip": dict([report])}
    assert store.copies() == stored and files_of(private) == before


def test_an_upload_of_several_runs_lists_each_with_its_own_ops_csv(workspace, serve):
    generated = workspace.folder / "source" / "generated"
    for name in ("a", "b"):
        memory_report(generated / "ttnn/reports" / name, 1, f"../../../profiler/reports/{name}")
    performance_report(generated / "profiler/reports/a")
    client = serve()
    client.upload("all", tar_of(*files_of(generated.parent).items()))
    assert client.parts() == {"all/a": ["memory", "ops", "logs"], "all/b": ["memory"]}


def test_servers_on_one_store_see_each_others_changes(workspace, store, serve, files):
    one, other = serve("--path", "source/run"), serve()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda to: to.upload("up", tar_of(*files.items())), [one, other] * 3))
    names = {"up", *(f"up ({number})" for number in range(2, 7))}
    assert set(other.reports()) == names == set(one.reports()) - {"run"}

    id = one.reports()["up (3)"]["id"]
    other.post("catalog/rename", {"copy": id, "name": "kept"})
    assert one.reports()["kept"]["id"] == id and one.operations(id) == 2
    other.post("catalog/delete", {"copy": id})
    assert one.server.ask(f"/api/context/run?report={id}")[0] == 404
    assert len(list(store.root.glob("reports/*"))) == 5

    for id in (one.reports()["run"]["id"], "../../../source", "", "."):
        refusal = one.post("catalog/delete", {"copy": id}, status=404)
        assert "never a folder that was opened by its path" in refusal["error"]
    assert files_of(workspace.folder / "source") == files


def test_an_upload_that_breaks_off_or_is_killed_leaves_no_half_report(store, serve, files):
    client = serve()
    client.upload("earlier", tar_of(*files.items()))
    tar = tar_of(*files.items(), ("run/last", os.urandom(100_000)))

    def half_upload(to, name):
        known = set(store.drafts())
        connection = to.begin("catalog/upload", len(tar), name=name)
        connection.send(tar[:-50_000])
        begun = lambda: [d for d in set(store.drafts()) - known if list(d.rglob("last"))]  # noqa: E731
        return connection, eventually(begun)[0]

    dropped, _ = half_upload(client, "dropped")
    dropped.close()
    eventually(lambda: store.drafts() == [])

    slow, in_progress = half_upload(client, "slow")
    command = [BINARIES / "ttl-trace", "serve"]
    options = {"cwd": store.root, "env": environment(**store.env), "stdin": subprocess.DEVNULL}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as doomed:
        try:
            url = next(line for line in doomed.stdout if "token=" in line)
            port, token = url.strip().rpartition(":")[2].split("/?token=")
            killed, left = half_upload(Client(Served(doomed, "", int(port), token)), "killed")
        finally:
            doomed.kill()
    killed.close()
    assert left.exists() and list(client.reports()) == ["earlier"]

    serve()
    eventually(lambda: store.drafts() == [in_progress])
    slow.send(tar[-50_000:])
    assert slow.getresponse().status == 200
    slow.close()
    assert sorted(store.copies()) == ["earlier", "slow"] and store.copies()["earlier"] == files


def test_a_store_of_version_1_opens(store, serve):
    shutil.copytree(VERSION_1, store.root)
    client = serve()
    assert client.parts() == {"box:bert": ["logs"], "before the fix": ["ops"]}
    trace = json.loads(client.server.ask("/trace.json?report=5f0c1d2e3a4b")[1])
    assert [e["dur"] for e in trace["traceEvents"] if e["name"] == "BRISC-KERNEL"] == [2]
    [connection] = client.get("ssh/connections")
    assert (connection["name"], connection["remote"]["port"]) == ("lab", 2222)
    synced, uploaded = client.get("catalog/list")["copies"]
    assert (synced["remote"]["path"], uploaded["remote"]) == ("/data/bert", None)


@pytest.mark.parametrize("file", ["store.json", "connections.json", "reports/*4b/report.json"])
def test_a_newer_version_is_refused_and_left_alone(workspace, store, serve, files, file):
    shutil.copytree(VERSION_1, store.root)
    [newer] = store.root.glob(file)
    newer.write_text('{"version": 2, "unheard of": true}')
    before = files_of(store.root)
    client = serve("--path", "source")
    listing = client.get("catalog/list")
    if file == "store.json":
        assert list(client.reports()) == ["source"]
        refusals = [
            listing["store"]["problem"],
            client.upload("new", tar_of(*files.items()), status=422)["error"],
            workspace.trace("sync", "lab", status=1, env=store.env).stderr,
        ]
    elif file == "connections.json":
        new = {"name": "new", "remote": {"host": "box"}}
        refusals = [client.post("ssh/save", new, status=422)["error"]]
    else:
        assert list(client.reports()) == ["source", "before the fix"]
        deleted = client.post("catalog/delete", {"copy": newer.parent.name}, status=422)
        refusals = [listing["problems"][0], deleted["error"]]
    assert all("format version 2" in text and "upgrade ttl-tools" in text for text in refusals)
    assert files_of(store.root) | {"lock": b""} == before | {"lock": b""}

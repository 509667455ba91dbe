"""`serve --hosted`: what a visitor can and cannot see, change and keep."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import zipfile
from contextlib import closing

import pytest

from harness import EXAMPLES, ROOT
from harness.commands import Workspace
from harness.hosted import Visitor, hosting, manual_flags, manual_location, nginx
from harness.logs import kernel, log_text, zone
from harness.server import every_route
from harness.store import eventually, files_of, memory_report, performance_report, tar_of

KIB = 1024


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The operator's, who has reports of their own: in the current folder, and in their store."""
    home = Workspace(tmp_path_factory.mktemp("operator") / 'the "home"')
    memory_report(home.folder / "generated" / "ttnn" / "reports" / "private")
    shutil.copytree(ROOT / "tests" / "fixtures" / "store-1", home.folder / "data" / "ttl-tools")
    return home


@pytest.fixture(scope="module")
def server(home):
    with hosting(home) as server:
        yield server


@pytest.fixture
def visitors(server):
    return Visitor(server.port), Visitor(server.port)


def packed(folder):
    return tar_of(*files_of(folder).items())


def timing(workspace, cycles=1000):
    return packed(performance_report(workspace.folder / f"timing-{cycles}", cycles))


def filler(workspace, size):
    csv = performance_report(workspace.folder / "filler") / "ops_perf_results.csv"
    return [(csv.name, csv.read_bytes()), ("filler", os.urandom(size))]


def test_a_visitor_cannot_list_read_rename_or_delete_anothers_report(workspace, visitors):
    ann, bob = visitors
    id = ann.upload("hers", timing(workspace))["id"]
    assert re.fullmatch("[0-9a-f]{32}", id)
    listing = bob.api("catalog/list")
    assert (listing["reports"], listing["copies"], listing["default"]) == ([], [], None)
    near = id[:-1] + "01"[id.endswith("0")]
    for query in ("", f"?report={near}", f"?report={id[:12]}", "?report=hers"):
        for route in ("/api/performance/summary", "/api/performance/csv", "/trace.json"):
            assert bob.ask(route + query)[0] == 404
    assert bob.names(near, id[:12]) == []
    for route in ("catalog/rename", "catalog/delete"):
        refusal = bob.api(route, {"copy": id, "name": "his"}, status=404)
        assert refusal == bob.api(route, {"copy": near, "name": "his"}, status=404)
    assert ann.names() == ["hers"] and ann.ask("/trace.json")[0] == 200


def test_a_visitor_is_offered_only_their_own_and_linked_reports_to_compare_with(
    workspace, visitors
):
    ann, bob = visitors
    first, second = (ann.upload(f"run {n}", timing(workspace, n))["id"] for n in (1000, 1100))
    his = bob.upload("his", timing(workspace, 1200))["id"]

    def offered(**query):
        partners = bob.api("compare/partners", part="ops", **query)
        return [choice["id"] for choice in partners["choices"]], partners["usual"]

    assert offered(report=his) == ([], None)
    assert offered(report=second) == ([his], his)
    assert offered(report=second, linked=first) == ([first, his], first)
    for visitor in visitors:
        compared = visitor.api("performance/compare", report=second, against=first)
        assert [report["id"] for report in compared["reports"]] == [first, second]


def test_a_link_lets_one_read_pair_and_compare_until_the_owner_deletes(workspace, visitors):
    ann, bob = visitors
    hers = ann.upload("hers", timing(workspace, 3000))["report"]
    ann.upload("not given", timing(workspace))
    memory = bob.upload("memory", packed(memory_report(workspace.folder / "memory", 2)))["report"]
    his = bob.upload("his", timing(workspace, 2000))["report"]

    assert bob.names(f"{memory}~{hers}") == ["hers", "his", "memory"]
    assert bob.names() == ["his", "memory"]
    trace = json.loads(bob.ask(f"/trace.json?report={memory}~{hers}")[1])
    assert [e["dur"] for e in trace["traceEvents"] if e["name"] == "BRISC-KERNEL"] == [3]
    assert len(bob.api("context/run", report=f"{hers}~{memory}")["steps"]) == 2
    assert "hers" in json.dumps(bob.api("performance/compare", report=his, against=hers))
    compared = bob.api("kernel/compare", report=his, against=hers, launch=1)
    assert [run["name"] for run in compared["runs"]] == ["hers", "his"]
    assert {compared["diff"]["total"][side] for side in ("before", "after")} == {2000, 3000}

    ann.api("catalog/delete", {"copy": hers})
    assert bob.names(hers) == ["his", "memory"]
    bob.api("performance/compare", status=404, report=his, against=hers)


def test_a_link_tells_nothing_of_its_owners_other_reports(workspace, visitors):
    ann, bob = visitors
    for name in ("open", "withheld"):
        performance_report(workspace.folder / "runs" / name, len(name))
    copy = ann.upload("all", packed(workspace.folder / "runs"))["id"]
    ids = {it["name"]: it["id"] for it in ann.api("catalog/list")["reports"]}
    assert min(map(len, ids.values())) >= 32
    apart = ann.upload("withheld too", timing(workspace))["id"]
    assert bob.names(ids["all/open"]) == ["all/open"]
    for route in every_route(workspace):
        answer = bob.ask(f"{route}?report={ids['all/open']}&launch=1&part=ops")[1]
        for secret in ("withheld", copy, apart, ids["all/withheld"]):
            assert secret.encode() not in answer + bytes(bob.headers), route


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_cookie_keeps_to_https_behind_a_proxy_that_has_it(server, scheme):
    visitor = Visitor(server.port)
    visitor.cookie = None
    visitor.ask("/", **{"X-Forwarded-Proto": scheme})
    assert ("; Secure" in visitor.headers["set-cookie"]) == (scheme == "https")


def test_names_are_each_visitors_own(workspace, visitors):
    ann, bob = visitors
    hers = ann.upload("run", timing(workspace))["id"]
    his = bob.upload("run", timing(workspace))["id"]
    assert ann.names() == bob.names() == ["run"] and bob.names(hers) == ["run", "run"]
    ann.upload("run", timing(workspace))
    bob.api("catalog/rename", {"copy": his, "name": "run (2)"})
    assert (ann.names(), bob.names()) == (["run", "run (2)"], ["run (2)"])


def test_a_request_that_names_no_report_means_the_last_upload(workspace, visitors):
    ann, _ = visitors
    for micros in range(1, 7):
        ann.upload("run", timing(workspace, 1000 * micros))
        events = json.loads(ann.ask("/trace.json")[1])["traceEvents"]
        assert [event["dur"] for event in events if event["name"] == "BRISC-KERNEL"] == [micros]


def test_nothing_of_the_operators_is_served(home, visitors):
    ann, _ = visitors
    assert ann.names("5f0c1d2e3a4b") == []
    assert ann.ask("/trace.json?report=5f0c1d2e3a4b")[0] == 404
    for route in (route for route in every_route(home) if "/ssh/" in route):
        assert ann.ask(route)[0] == ann.ask(route, b"{}")[0] == 404
    assert files_of(home.folder / "data/ttl-tools") == files_of(ROOT / "tests/fixtures/store-1")
    assert "cannot be used with" in home.trace("serve", "--hosted", "--path", ".", status=2).stderr


def test_no_route_tells_a_path_of_the_machine(workspace, home, visitors):
    ann, bob = visitors
    workspace.ttlc("--auto-profile", "--perf-dump", "--report", EXAMPLES / "memory.py")
    whole = files_of(workspace.folder / "generated") | {"cluster_descriptor.yaml": b"arch: ["}
    uploads = {
        "whole": whole,
        "cut short": {name: data[: len(data) * 2 // 3] for name, data in whole.items()},
        "flat and empty": {name.rpartition("/")[2]: b"\n" for name in whole},
    }
    for name, files in uploads.items():
        ann.upload(name, tar_of(*files.items()))
    ids = [report["id"] for report in ann.api("catalog/list")["reports"]]
    store = home.folder / "data" / "ttl-tools-hosted"
    secrets = [home.folder.parent.name, "ttl-tools-hosted", ann.cookie.partition("=")[2]]
    secrets += [path.name for path in store.glob("visitors/*")]
    secrets += [path.name for path in store.glob("visitors/*/reports/*/*/")]

    routes, told = every_route(home), b""
    for id in ids:
        for route in routes:
            for more in ("", "&launch=1&id=1&row=1&tensor=1&line=1&thread=0&part=ops"):
                answer = bob.ask(f"{route}?report={id}&against={ids[0]}{more}")[1]
                told += answer
                for secret in secrets:
                    assert secret.encode() not in answer + bytes(bob.headers), (route, answer[:500])
    # Files are still named, from the top of their upload.
    assert b'"error":"db.sqlite ' in told and b'"path":"ttnn/reports/' in told

    next(store.glob(f"visitors/*/reports/{ids[0]}/report.json")).write_text("{")
    listing = ann.api("catalog/list")
    assert listing["problems"] and not any(secret in json.dumps(listing) for secret in secrets)


def test_an_upload_cannot_ask_which_files_the_machine_has(workspace, visitors):
    ann, _ = visitors
    logs = files_of(ROOT / "viz" / "analysis" / "tests" / "fixtures" / "version-1")
    there, missing = workspace.folder / "there.cpp", workspace.folder / "missing.cpp"
    there.write_text("int secret;")
    errors = set()
    for file in (there, missing):
        named = f'"cpp": "{file}"'.encode()
        files = [(name, re.sub(rb'"cpp": ?"[^"]*"', named, data)) for name, data in logs.items()]
        ann.upload("nosy", tar_of(*files))
        errors.add(
            ann.api("kernel/cpp", status=422, launch=1, thread=0)["error"].replace(
                str(file), "FILE"
            )
        )
    [error] = errors
    assert error.startswith("FILE leads out of ")


def test_quotas_hold_for_an_upload_a_visitor_and_the_store(workspace):
    flags = "--upload-quota", "500KiB", "--visitor-quota", "1MiB", "--store-quota", "1.5MiB"
    with hosting(workspace, *flags, "--expire-after", "36h") as server:
        ann, bob, eve = (Visitor(server.port) for _ in range(3))
        terms = ann.api("catalog/list")["store"]["hosted"]["terms"]
        assert terms in " ".join(server.banner.split())
        assert re.search("500.0 KiB .* 1.0 MiB .* 1.5 MiB .* 36 hours", terms)

        bomb = tar_of(*filler(workspace, 0), ("zeros", bytes(501 * KIB)), mode="w:gz")
        assert "quota for an upload" in ann.upload("big", bomb, status=413)["error"]
        empties = tar_of(*filler(workspace, 0), *((f"empty{n}", b"") for n in range(300)))
        assert "quota for a visitor" in ann.upload("many", empties, status=413)["error"]

        # What a paused upload has only announced takes nobody's room.
        part = tar_of(*filler(workspace, 450 * KIB))
        with closing(eve.begin("/api/catalog/upload", "POST", len(part))) as paused:
            paused.send(part[: 8 * KIB])
            first = ann.upload("1", part)["id"]
            # A zip waits on the disk until it is unpacked, which is not held against its visitor.
            with zipfile.ZipFile(workspace.folder / "part.zip", "w") as archive:
                for name, data in filler(workspace, 450 * KIB):
                    archive.writestr(name, data)
            ann.upload("2", (workspace.folder / "part.zip").read_bytes())
            assert "quota for a visitor" in ann.upload("3", part, status=413)["error"]
            bob.upload("1", part)
            assert "no room" in bob.upload("2", part, status=507)["error"]
        ann.api("catalog/delete", {"copy": first})
        bob.upload("2", part)

    with hosting(workspace, *flags) as server:
        bob.port = eve.port = server.port
        assert bob.names() == ["1", "2"]
        assert "no room" in eve.upload("1", part, status=507)["error"]


def test_an_upload_expires_and_leaves_nothing(workspace):
    with hosting(workspace, "--expire-after", "2s", "--store", "kept") as server:
        ann, bob = Visitor(server.port), Visitor(server.port)
        id = ann.upload("run", timing(workspace))["id"]
        assert bob.names(id) == ["run"]
        eventually(lambda: bob.ask(f"/api/performance/summary?report={id}")[0] == 404, patience=8)
        assert ann.names() == []
        ann.api("catalog/rename", {"copy": id, "name": "back"}, status=404)
        assert list((workspace.folder / "kept" / "visitors").iterdir()) == []


def test_an_upload_with_a_damaged_record_expires_too(workspace):
    visitors = workspace.folder / "kept" / "visitors"
    with hosting(workspace, "--store", "kept") as server:
        uploads = [Visitor(server.port).upload("run", timing(workspace))["id"] for _ in range(4)]
    old, unmarked, young, later = (next(visitors.glob(f"*/reports/{id}")) for id in uploads)
    for file in (old / "report.json", unmarked.parents[1] / "store.json", young / "report.json"):
        file.write_text('{"vers')
    (later / "report.json").write_text('{"version": 99}')
    for folder in (old, unmarked.parent, later):
        os.utime(folder, (0, 0))
    with hosting(workspace, "--store", "kept"):
        eventually(lambda: set(visitors.iterdir()) == {young.parents[1], later.parents[1]})
    assert young.exists() and later.exists()


def test_paused_and_heavy_requests_of_one_visitor_keep_no_other_waiting(workspace, visitors):
    ann, bob = visitors
    zones = [("profile_log_device.csv", long_log().encode())]
    big = ann.upload("big", tar_of(*zones, mode="w:gz"))["id"]
    header = tarfile.TarInfo("db.sqlite")
    header.size = 1 << 30
    held = [ann.begin("/api/catalog/upload", "POST", 1 << 30) for _ in range(200)]
    for connection in held:
        connection.send(header.tobuf() + bytes(100))
    # None of them is read, so each would keep one of the four turns at a trace.
    held += [ann.begin(f"/trace.json?report={big}") for _ in range(20)]
    try:
        assert held[200].sock.recv(12) == b"HTTP/1.1 200"
        bob.upload("run", timing(workspace))
        assert bob.ask("/trace.json")[0] == 200 and bob.names() == ["run"]
        # Had he waited until her readers timed out, her uploads would have too.
        held[0].sock.setblocking(False)
        with pytest.raises(BlockingIOError):
            held[0].sock.recv(1)
    finally:
        for connection in held:
            connection.close()


def long_log():
    """Its trace of 10 MB is more than the sockets hold."""
    return log_text(
        kernel(995, 9000, [r for n in range(250) for r in zone("z" * 40_000, 1000 + 10 * n, 5)])
    )


def test_curl_with_a_cookie_jar_works_through_the_manuals_nginx(workspace):
    (workspace.folder / "run.tar").write_bytes(tar_of(*filler(workspace, 2048 * KIB)))
    with (
        hosting(workspace, *manual_flags()) as server,
        nginx((manual_location(), server.port)) as port,
    ):

        def curl(route, *flags):
            url = f"http://127.0.0.1:{port}/tools/ttl/api/{route}"
            command = ["curl", "-sSf", "--noproxy", "*", "-b", "jar", "-c", "jar", *flags, url]
            return json.loads(subprocess.check_output(command, cwd=workspace.folder))

        id = curl("catalog/upload?name=bert", "-X", "POST", "-T", "run.tar")["report"]
        assert [(it["name"], it["id"]) for it in curl("catalog/list")["reports"]] == [("bert", id)]

        ann, route = Visitor(port, "/tools/ttl"), "/api/catalog/refresh"
        assert ann.names() == [] and "Path=/tools/ttl;" in ann.headers["set-cookie"]
        assert ann.ask(route, b"{}", Origin=f"http://127.0.0.1:{port}")[0] == 200
        assert ann.ask(route, b"{}", Host="team.example", Origin="https://team.example")[0] == 200
        for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
            assert ann.ask(route, b"{}", Origin=origin)[0] == 403
            assert "set-cookie" not in ann.headers
        status, why = ann.ask("/", Host="other.example")
        assert status == 403 and b"--allow-host" in why

"""Who gets an answer from the server."""

import json

import pytest

from harness import BINARIES
from harness.logs import kernel, write_log
from harness.server import every_route, serving

LIST = "/api/catalog/list"


@pytest.fixture
def server(workspace):
    write_log(workspace.logs, kernel(10, 10))
    with serving(workspace, BINARIES / "ttl-trace", "serve") as server:
        yield server


def test_no_route_answers_without_the_token(server, workspace):
    for route in every_route(workspace):
        for method in ("GET", "POST", "PUT", "DELETE"):
            for query in ("", f"?token={'0' * 32}"):
                status, body = server.ask_as_stranger(route + query, method)
                assert status == 403 and b"the URL that the server printed" in body, route


def test_a_script_sends_the_token_in_the_query_or_a_header(server):
    status, body = server.ask_as_stranger(f"{LIST}?token={server.token}")
    assert status == 200 and len(json.loads(body)["reports"]) == 1
    assert server.ask_as_stranger(LIST, Authorization=f"Bearer {server.token}") == (200, body)
    assert server.ask(LIST, "POST")[0] == 405


def test_foreign_pages_and_climbing_paths_are_refused(server):
    for route in ("/", LIST, "/trace.json"):
        assert server.ask(route, Host="localhost:1")[0] == 200
        assert server.ask(route, Host="localhost.example.test")[0] == 403
        assert server.ask(route, Origin="http://example.test")[0] == 403
    for route in ("/../x", "/assets/../../x", "/%2e%2E/x", "/assets/..%2fx", "/api/.%2e/x"):
        assert server.ask(route) == (400, b"A path may not hold `..`.\n")

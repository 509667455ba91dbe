"""A check that would fail is found before the launch, since a kernel that stops hangs a card."""

import pytest

# CPython runs the same statements for each node, and so says which should fail.
CHECKS = {
    "assert": "assert column + 2 * row != 7, 'seven'",
    "division": "assert 10 // (column - 2 * row + 3) != 99",
    "in a loop": "for i in range(row, 9, column + 1):\n    assert i * column != 12",
    "carried": "n = 1\nfor i in range(5):\n    n = (n * 3 - column) % -11\nassert n != -8 - row",
    "after break": "for i in range(9):\n    if i > column + row:\n        break\n    assert i < 5",
    "skipped": "for i in range(4):\n    if i == row:\n        continue\n    assert i != row",
    "index": "assert (4, 7, 1)[column - row] > 0",
    "one branch": "if column > 1 and not row:\n    assert (column << 3 ^ 5) >> 1 != 14",
    "downwards": "for i in range(column, -3, -2):\n    assert min(i, row) != -2 or column < 2",
    "sound": "for i in range(column):\n    assert i // 2 <= column | row",
}
GRID = 4, 3


def failing_nodes(check):
    nodes = []
    for row in range(GRID[1]):
        for column in range(GRID[0]):
            try:
                exec(check, {"column": column, "row": row})
            except (AssertionError, ZeroDivisionError, IndexError):
                nodes.append((column, row))
    return nodes


def with_check(check):
    lines = ["column, row = ttl.node(dims=2)", *check.splitlines()]
    body = "".join(f"            {line}\n" for line in lines)
    return lambda source: source.replace("def read():\n", "def read():\n" + body)


@pytest.mark.parametrize("name", CHECKS)
def test_the_first_node_that_python_stops_on_is_named(workspace, on_card, name):
    nodes = failing_nodes(CHECKS[name])
    assert bool(nodes) == (name not in ("sound", "skipped"))
    result = on_card(f"make({GRID})(x, y)", edit=with_check(CHECKS[name]), status=int(bool(nodes)))
    assert (workspace.logs / "launches.jsonl").exists() != bool(nodes)
    if nodes:
        assert f"error: `read` on node {nodes[0]} fails a check: " in result.stderr
        quoted = result.stderr.splitlines()[-1].split(": ", 1)[1]
        assert "assert" in quoted and quoted in CHECKS[name]


def test_an_overflow_is_found(on_card):
    check = "n = column + 2\nfor _ in range(40):\n    n *= 3\nassert n"
    result = on_card("move(x, y)", edit=with_check(check), status=1)
    assert "an integer does not fit in 32 bits\n  program.py:" in result.stderr
    assert result.stderr.rstrip().endswith("n *= 3")

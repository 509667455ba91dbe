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


# `n` is read from a block. Whether CPython fails for every `n` of a few says what to expect.
WITH_AN_UNKNOWN = {
    "of it": "assert n != 2",
    "behind it": "if n > 1:\n    assert row",
    "both ways": "if n > 1:\n    assert row\nelse:\n    assert column",
    "beside it": "assert n < 9\nassert row + column != 3",
    "and": "assert n < 9 and row != 2",
    "agreed": "k = row\nif n:\n    k = 2 * row - row\nassert k != 1",
    "not agreed": "k = row\nif n:\n    k = 7\nassert k != 1",
    "in its loop": "for i in range(n):\n    assert row",
    "counted": "k = 0\nfor i in range(n):\n    k += 1\nassert k",
    "after its loop": "k = row\nfor i in range(n):\n    assert k < 9\nassert k != 2",
    "before break": "for i in range(9):\n    assert column != 1\n    if i == n:\n        break",
    "after break": "for i in range(9):\n    if i == n:\n        break\n    assert i < 2",
    "while": "while n > 0:\n    n -= 1\nassert n <= 0",
}


@pytest.mark.parametrize("name", WITH_AN_UNKNOWN)
def test_only_what_fails_whatever_a_tensor_holds_stops_the_launch(workspace, on_card, name):
    check = WITH_AN_UNKNOWN[name]
    by_value = [failing_nodes(f"n = {n}\n{check}") for n in range(4)]
    nodes = [node for node in by_value[0] if all(node in others for others in by_value)]
    read = "spare = spare_dfb.reserve()\nttl.copy(x, spare)\nn = ttl.read_index(spare, 0, 0)\n"

    def edit(source):
        source = source.replace("dfb = ", "spare_dfb = ttl.make_dfb('bf16', (1, 1)); dfb = ")
        return with_check(read + check)(source)

    result = on_card(f"make({GRID})(x, y)", edit=edit, status=int(bool(nodes)))
    assert (workspace.logs / "launches.jsonl").exists() != bool(nodes)
    assert not nodes or f"error: `read` on node {nodes[0]} fails a check: " in result.stderr

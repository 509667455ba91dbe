"""Follows a page of the manual as its reader would, in an empty folder.

| Block | What is done |
|---|---|
| `sh` | Each command is run. It must exit with 0, unless its comment says `exits with N` |
| `diff` | The edit is made, in the one program that has its old lines |
| `text` | It is an excerpt of what the last `sh` block printed, on stdout and stderr |
"""

import re
import shlex

from harness import BINARIES, ROOT
from harness.commands import without_progress
from harness.server import serving

BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
# tests/install runs these, on a wheel of its own.
INSTALLS = [["pip", "install", "ttl_tools-*.whl"]]
# What differs from run to run, and what a page shows in its place.
VARYING = {
    r"_[a-z]{3}\d\d_\d{4}(_\d+)?\b": "_DATE",
    r"localhost:\d+": "localhost:PORT",
    r"token=\w+": "token=TOKEN",
}
FOLDER = "/home/me/walk"


def follow(page, workspace, show):
    """The page, with each `text` block replaced by `show(excerpt, output)`."""
    unread = re.search(r"(?m)^(\s*(```|~~~)| {4}|\t|\$ ).*", BLOCK.sub("", page))
    assert not unread, f"code outside a block is not run: {unread[0]}"
    output = None

    def step(block):
        nonlocal output
        language, text = block.groups()
        if language == "text":
            assert output is not None, f"no command printed this:\n{text}"
            return f"```text\n{show(text, output)}```"
        if language == "diff":
            _edit(text, workspace.folder)
            output = None
        else:
            assert language == "sh", f"a block of `{language}` is not run:\n{text}"
            commands = text.replace("\\\n", "").splitlines()
            printed = "".join(_run(command, workspace) for command in commands if command)
            output = _steady(printed, workspace.folder)
        return block[0]

    return BLOCK.sub(step, page)


def _run(command, workspace):
    words = shlex.split(command, comments=True)
    if words[0] == "make":
        # Building is left to CI and tests/install.
        workspace.run("make", "--dry-run", "--directory", ROOT, *words[1:])
        return ""
    if words in INSTALLS:
        return ""
    assert words[0] in ("ttlc", "ttl-trace"), f"this command is not run: {command}"
    if words[1] == "serve" or "--serve" in words:
        with serving(workspace, BINARIES / words[0], *words[1:]) as server:
            status, listed = server.ask("/api/catalog/list")
            assert status == 200 and b'"parts"' in listed, f"{command} shows no report"
            return server.banner
    stated = re.search(r"#.*exits with (\d+)", command)
    script = f"exec 2>&1; PATH={shlex.quote(str(BINARIES))}:$PATH; {command}"
    result = workspace.run("bash", "-c", script, status=int(stated[1]) if stated else 0)
    return without_progress(result.stdout)


def _edit(diff, folder):
    lines = diff.splitlines(keepends=True)
    assert all(line[0] in " +-" for line in lines), f"this is no edit:\n{diff}"
    old, new = ("\n" + "".join(it[1:] for it in lines if it[0] != other) for other in "+-")
    places = [path for path in folder.glob("*.py") for _ in range(path.read_text().count(old))]
    assert len(places) == 1, f"this edit fits in {len(places)} places:\n{diff}"
    places[0].write_text(places[0].read_text().replace(old, new))


def _steady(output, folder):
    output = output.replace(str(folder.resolve()), FOLDER)
    for pattern, shown in VARYING.items():
        output = re.sub(pattern, shown, output)
    return "".join(line.rstrip() + "\n" for line in output.rstrip().splitlines())

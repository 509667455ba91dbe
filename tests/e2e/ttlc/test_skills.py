"""The skills are installed without loss, and all that they tell an agent to run does run."""

import re
import shlex
import zlib
from pathlib import Path

import pytest

from harness import EXAMPLES, ROOT

SKILLS = ["ttl-profile", "ttl-optimize"]


def installed(workspace, skill, name="SKILL.md"):
    return workspace.folder / ".claude/skills" / skill / name


def fenced(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(), re.DOTALL)


@pytest.mark.parametrize("skill", SKILLS)
def test_a_skill_has_the_agent_skills_format(workspace, skill):
    workspace.ttlc("skills", "install")
    path = installed(workspace, skill)
    before, header, body = path.read_text().split("---\n", 2)
    fields = dict(line.split(": ", 1) for line in header.splitlines())
    assert (before, fields["name"]) == ("", skill)
    # A colon and a space would end a plain YAML string.
    assert len(fields["description"]) <= 1024 and ": " not in fields["description"]
    assert all((path.parent / link).is_file() for link in re.findall(r"\]\((.+?)\)", body))
    sources = ROOT / "tools/skills" / skill
    names = [{file.relative_to(top) for file in top.rglob("*")} for top in (sources, path.parent)]
    assert names[0] == names[1]


@pytest.mark.parametrize("skill", SKILLS)
def test_every_command_runs(workspace, skill):
    workspace.ttlc("skills", "install")
    text = (EXAMPLES / "tuning/gated_add.py").read_text()
    workspace.write("kernel.py", re.sub(r"\b(1024|2048)\b", "256", text))
    path = installed(workspace, skill)
    commands = [line for block in fenced(path, "sh") for line in block.splitlines()]
    assert len(commands) >= 5
    for tool, *arguments in map(shlex.split, commands):
        run = {"ttlc": workspace.ttlc, "ttl-trace": workspace.trace}[tool]
        assert run(*arguments).stdout


def test_the_commands_in_the_text_run(workspace):
    """`serve` runs until it is stopped, so only its flags are tried."""
    text = "".join((ROOT / "tools/skills" / skill / "SKILL.md").read_text() for skill in SKILLS)
    workspace.write("test_nothing.py", "def test_nothing():\n    pass\n")
    commands = set(re.findall(r"(?<!`)`(ttl(?:c|-trace) [^`]+)`", text))
    assert len(commands) >= 3
    for tool, *arguments in map(shlex.split, commands):
        run = workspace.ttlc if tool == "ttlc" else workspace.trace
        assert run(*arguments, *["--help"] * ("serve" in arguments)).stdout


def test_the_patterns_pass_their_own_checks_and_waste_no_reads(workspace):
    workspace.ttlc("skills", "install")
    programs = fenced(installed(workspace, "ttl-optimize", "references/patterns.md"), "python")
    assert len(programs) == 3
    for program in programs:
        assert "warning" not in workspace.program(program, "--auto-profile").stderr
        [launch] = workspace.trace_json("lines")["programs"]
        kinds = {advice["kind"] for advice in launch["verdict"]["advice"]}
        assert kinds.isdisjoint({"shared_input", "duplicate_work", "barrier_per_tile"})


def test_what_was_edited_or_is_anothers_is_kept(workspace):
    theirs = workspace.write(".claude/skills/ttl-profile/SKILL.md", "# tt-lang's own\n")
    workspace.ttlc("skills", "install")
    edited = installed(workspace, "ttl-optimize")
    edited.write_text(edited.read_text().replace("one change", "two changes"))
    said = workspace.ttlc("skills", "install").stdout
    assert Path(theirs).read_text() == "# tt-lang's own\n"
    assert "two changes" in edited.read_text()
    assert (said.count("kept, since"), said.count("up to date")) == (2, 1)


def test_an_earlier_releases_file_is_updated(workspace):
    workspace.ttlc("skills", "install")
    path = installed(workspace, "ttl-profile")
    current, earlier = path.read_text(), "Earlier advice.\n"
    stamp = re.sub(
        r"\w{8} -->", f"{zlib.crc32(earlier.encode()):08x} -->", current.splitlines()[-1]
    )
    path.write_bytes(f"{earlier}\n{stamp}\n".replace("\n", "\r\n").encode())
    assert "SKILL.md: updated" in workspace.ttlc("skills", "install").stdout
    assert path.read_text() == current


def test_another_project_or_another_agents_folder(workspace):
    workspace.ttlc("skills", "install", "project")
    workspace.ttlc("skills", "install", ".agents/skills/")
    for folder in ("project/.claude/skills", ".agents/skills"):
        assert (workspace.folder / folder / "ttl-profile/SKILL.md").is_file()
    workspace.write("notes.txt", "")
    assert "is a file" in workspace.ttlc("skills", "install", "notes.txt", status=1).stderr

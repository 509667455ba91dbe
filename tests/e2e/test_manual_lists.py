"""The manual's lists have all that the code has, and nothing else."""

import inspect
import pkgutil
import re

import ttl
import ttnn
from harness import ROOT, agents, command_help
from ttl import _unsupported

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("tools/skills/**/*.md")])
PRODUCT = "compiler/src runtime/*/src runtime/python tools/src viz/*/src".split()

# The manual names these too, and they are not ours.
FLAGS_OF_OTHERS = {
    "cargo": "--git --lib --locked --no-default-features --nocapture --release --workspace",
    "tracy": "--collect-noc-traces --enable-sum-profiling --profiler-capture-perf-counters",
    "the programs of the examples": "--size",
}
# Strings that look like our variables.
NOT_VARIABLES = {"TTL_SHARED", "TTNN_CONFIG"}
# Libraries read these for us.
VARIABLES_OF_LIBRARIES = {"NO_COLOR", "XDG_DATA_HOME"}


def page(name):
    return (ROOT / "docs" / name).read_text()


def section(name, heading):
    """The text under a heading, with its subsections."""
    return page(name).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def quoted(text):
    """The name with which each piece of inline code begins."""
    return set(re.findall(r"`([\w.]+)[^`]*`", text))


def rows(text):
    """The cells of each row of the tables, without their headers."""
    lines = re.findall(r"^\|(.*)\|$(?!\n\|-)", text, re.MULTILINE)
    return [line.split("|") for line in lines if not line.startswith("-")]


def column(text, index):
    return quoted(" ".join(row[index] for row in rows(text)))


def source(*folders, endings=(".rs", ".py")):
    paths = (path for folder in folders for path in ROOT.glob(f"{folder}/**/*"))
    return "\n".join(path.read_text() for path in paths if path.suffix in endings)


def public(module):
    return {name: value for name, value in vars(module).items() if not name.startswith("_")}


def flags(text):
    return set(re.findall(r"(?<![\w#-])--[a-z][a-z0-9]*(?:-[a-z0-9]+)*(?![\w-])", text))


def hidden_flags():
    """The older spellings, which the help leaves out."""
    code = source("tools/src")
    fields = re.findall(r"hide = true\)\]\s+(\w+):", code)
    names = re.findall(r'\balias = "(.+?)"', code) + [name.replace("_", "-") for name in fields]
    return {f"--{name}" for name in names}


def compiler_options():
    usage = ttl.CompilerOptions.usage()
    spellings = usage.replace("[no-]", "") + usage.replace("[no-]", "no-")
    return flags(spellings) | flags(inspect.getsource(ttl._options.resolve))


def test_the_page_of_commands_is_their_help():
    assert command_help.PAGE.read_text() == command_help.page(), "run `make commands`"


def test_every_flag_that_a_page_names_exists():
    known = flags("".join(command_help.helps().values())) | hidden_flags() | compiler_options()
    known |= flags(" ".join(FLAGS_OF_OTHERS.values()))
    unknown = {(path.name, flag) for path in PAGES for flag in flags(path.read_text()) - known}
    assert unknown == set()


def test_every_command_that_a_page_shows_takes_its_flags():
    helps, hidden, wrong = command_help.helps(), hidden_flags(), set()
    # A command begins a line or a piece of code. What follows `--`, `-m` or `-c` is the program's.
    shown = r"(?:^(?:\$ )?|`)((?:ttlc|ttl-trace) .*?)(?=$|[`|#]|  | -- | -[mc] )"
    for path in PAGES:
        for line in re.findall(shown, path.read_text(), re.MULTILINE):
            command = max((name for name in helps if f"{line} ".startswith(f"{name} ")), key=len)
            if flags(line) - flags(helps[command]) - hidden:
                wrong.add((path.name, line))
    assert wrong == set()


def test_the_environment_variables():
    code = source(*PRODUCT)
    ours = re.findall(r'"((?:TTL|TTLC|TTLANG|TTNN|TT_METAL)_[A-Z_]*[A-Z])"', code)
    others = re.findall(r'(?:var|var_os|variable|environ\.\w+|_put_first)\("([A-Z_]+)"', code)
    read = {*ours, *others} - NOT_VARIABLES | VARIABLES_OF_LIBRARIES
    assert column(page("environment.md"), 0) == read


def test_the_functions_on_blocks():
    assert column(section("language.md", "Arithmetic"), 1) == set(ttl.math.__all__)


def test_the_names_of_ttl():
    imported = {"sys", "Annotated", "Any", "TypeVar"}
    modules = {module.name for module in pkgutil.iter_modules(ttl.__path__)}
    names = {name for name in {*public(ttl), *modules} - imported if not name.startswith("_")}
    text = page("language.md") + page("thread-python.md") + page("tt-lang-programs.md")
    assert names - set(re.findall(r"\bttl\.(\w+)", text)) == set()

    everywhere = "".join(path.read_text() for path in PAGES)
    named = set(re.findall(r"(?<![\w/.])ttl\.(\w+)", everywhere)) - modules
    assert {name for name in named if not hasattr(ttl, name)} == {
        name.removeprefix("ttl.") for name in _unsupported.ADVICE
    }


def test_the_names_that_are_refused():
    assert column(section("tt-lang-programs.md", "Not supported"), 0) == set(_unsupported.ADVICE)


def test_the_functions_of_the_stand_in():
    def functions(module):
        values = public(module).items()
        return {name for name, value in values if callable(value) and not inspect.isclass(value)}

    names = functions(ttnn)
    for prefix, module in public(ttnn).items():
        if inspect.ismodule(module):
            names |= {f"{prefix}.{name}" for name in functions(module) - functions(ttnn)}
    listed = section("stand-in.md", "The functions").partition("\n- ")[2]
    assert quoted(listed) == names


def test_the_emulator_has_every_call_that_is_listed():
    """The other direction needs the generated headers, and so is in `toolchain/headers.rs`."""
    headers = source("runtime/emulator/device/include", endings=(".h", ".hpp"))
    vector_ops = (ROOT / "runtime/emulator/src/tile/vector_ops.rs").read_text()
    code = re.sub(r"//.*", "", headers + vector_ops)
    listed = column(section("emulator.md", "The calls that it has"), 1)
    assert len(listed) > 200
    assert listed - set(re.findall(r"\w+", code)) == set()


def test_the_limits_of_a_verdict():
    code = (ROOT / "viz/analysis/src/kernels/lines/verdict.rs").read_text()
    body = code.split("pub enum Resource {")[1].split("}")[0]
    variants = re.findall(r"^ +(\w+),$", body, re.MULTILINE)
    words = {re.sub(r"\B([A-Z])", r"_\1", variant).lower() for variant in variants}
    assert column(section("kernel-advice.md", "Limits"), 0) == words


def test_the_kinds_of_advice():
    code = (ROOT / "viz/analysis/src/kernels/lines/advice/mod.rs").read_text()
    kinds = re.findall(r'\(\s*"(\w+)",\s+\w+::\w+\(&case\)', code)
    assert column(section("kernel-advice.md", "Advice"), 0) == set(kinds)


def test_the_tools_of_the_mcp_server_and_their_arguments(tmp_path):
    with agents.ours(tmp_path) as agent:
        tools = agent.tools()
    common = {"handle", "limit", "offset"}
    real = {name: set(tool["inputSchema"]["properties"]) - common for name, tool in tools.items()}

    table, after = ("| Tool |" + page("agents.md").split("| Tool |")[1]).split("\n\n", 1)
    choice = after.removeprefix("The choice of rows is").split(".")[0]
    listed = {
        tool.strip("` "): quoted(re.sub("[Tt]he choice of rows", choice, arguments))
        for tool, _, arguments in rows(table)
    }
    assert listed == real

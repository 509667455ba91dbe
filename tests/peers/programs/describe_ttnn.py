"""Writes down what the `ttnn` in use has under the names in a file: `NAMES.json OUT.json`.

For a function or class that is each overload, as its positional and its keyword parameters. For a
member of an enumeration it is the value. A name that is not there is left out.
"""

import enum
import functools
import inspect
import json
import re
import sys

import ttnn


def from_text(text):
    """A binding gives its signature as text, in which the annotations hold commas too."""
    inside = text.split("->")[0].partition("(")[2].rpartition(")")[0]
    while re.search(r"\[[^][]*\]", inside):
        inside = re.sub(r"\[[^][]*\]", "", inside)
    names = [re.match(r"\s*([\w*/]*)", part)[1] for part in inside.split(",")]
    names = [name for name in names if name not in ("self", "/", "")]
    star = names.index("*") if "*" in names else len(names)
    return names[:star], names[star + 1 :]


def overloads(thing):
    function = thing.__init__ if inspect.isclass(thing) else getattr(thing, "function", thing)
    for candidate in (function, type(function).__call__):
        if hasattr(candidate, "__nb_signature__"):
            return [from_text(each[0]) for each in candidate.__nb_signature__]
    if function is object.__init__:
        return [([], [])]
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    positional = [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
    keywords = [p.name for p in parameters if p.kind == p.KEYWORD_ONLY]
    return [(positional, keywords + getattr(thing, "_hints", []))]


described = {}
with open(sys.argv[1]) as file:
    for name in json.load(file):
        try:
            thing = functools.reduce(getattr, name.split("."), ttnn)
        except AttributeError:
            continue
        is_enumeration = inspect.isclass(thing) and issubclass(thing, enum.Enum)
        if isinstance(thing, enum.Enum) and thing.name == name.split(".")[-1]:
            described[name] = thing.value
        else:
            described[name] = overloads(thing) if callable(thing) and not is_enumeration else None
with open(sys.argv[2], "w") as file:
    json.dump(described, file)

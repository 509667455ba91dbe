"""tt-lang's name for a compile error, which programs catch."""

from ttl_tools.errors import CompileError

TTLangCompileError = CompileError

"""Telling which tests are slow from what they use, so that `make test-fast` needs no list of names."""

import inspect
import subprocess
from functools import cache

# A local chain needs Node.js, and the others need their own programs.
_SLOW_FIXTURES = {"anvil", "postgres"}
# Programs are found with `program` and started with `subprocess`; the MCP SDK starts a server from its parameters.
_STARTERS = {"program", "StdioServerParameters"}


def is_slow(item):
    """Whether a test needs another program, starts a process, generates its cases, or runs the whole product."""
    if item.path.parent.name == "scheduler" or hasattr(item.function, "hypothesis"):
        return True
    if item.path.parent.name == "end_to_end" and item.path.name != "test_docs.py":
        return True
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    if parameters.get("location") == "postgresql" or _SLOW_FIXTURES.intersection(item.fixturenames):
        return True
    fixtures = [definition.func for chain in item._fixtureinfo.name2fixturedefs.values() for definition in chain]
    return any(_starts_a_process(function) for function in [item.function, *fixtures])


@cache
def _starts_a_process(function):
    """Reads the names in the function's code, and follows those that are other functions of the tests."""
    pending, seen = [function], set()
    while pending:
        current = inspect.unwrap(pending.pop())
        if current in seen or not inspect.isfunction(current) or not current.__module__.startswith("tests."):
            continue
        seen.add(current)
        for name in _names_in(current.__code__):
            value = current.__globals__.get(name)
            if value is subprocess or (value is not None and name in _STARTERS):
                return True
            if inspect.isfunction(value):
                pending.append(value)
    return False


def _names_in(code):
    yield from code.co_names
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _names_in(constant)

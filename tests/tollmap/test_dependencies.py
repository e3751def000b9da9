import ast
import re
import sys
import tomllib
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# SQLAlchemy loads the driver by name.
USED_WITHOUT_IMPORT = {"psycopg"}

providers = cache(packages_distributions)


def distribution_name(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folder", "unimported"), [(ROOT, USED_WITHOUT_IMPORT), (ROOT / "clients/python", set())], ids=["tollmap", "client"]
)
def test_the_declared_packages_are_those_that_the_source_uses(folder, unimported):
    project = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))
    own = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    files = [file for package in own for file in (folder / package).rglob("*.py")]
    modules = {module for file in files for module in imported_modules(file)} - {*own, *sys.stdlib_module_names}
    imported = {distribution_name(providers()[module][0]) for module in modules}
    declared = project["project"]["dependencies"] + project["project"]["optional-dependencies"].get("guard", [])
    assert set(map(distribution_name, declared)) == imported | unimported

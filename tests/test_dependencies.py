"""pyproject.toml declares the libraries that the package imports, and no others; and a query imports little."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from vsatool.cli.main import run

from support import ROOT, process

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
OPTIONAL = [*EXTRAS["plot"], *EXTRAS["parquet"], *EXTRAS["excel"], *EXTRAS["dask"], *EXTRAS["meaning"]]
LATE_IMPORTERS = ("need", "library", "runtime.library")  # which take a module's name first
COMES_WITH = {"distributed": "dask"}


def library_name(requirement):
    name = re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")
    return COMES_WITH.get(name, name)


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, level=0):
                yield module
            case ast.Call(func=function, args=[ast.Constant(value=module), *_]):
                if ast.unparse(function) in LATE_IMPORTERS:
                    yield module


def test_what_is_imported_is_what_is_declared():
    packages = set()
    for path in (ROOT / "vsatool").rglob("*.py"):
        packages.update(module.partition(".")[0] for module in imported_modules(path))
    distributions = packages_distributions()
    third_party = packages - sys.stdlib_module_names - {"vsatool"}
    imported = {library_name(distributions.get(package, [package])[0]) for package in third_party}
    assert imported == {library_name(requirement) for requirement in PROJECT["dependencies"] + OPTIONAL}


def test_each_has_a_lowest_version():
    assert [requirement for requirement in PROJECT["dependencies"] + OPTIONAL if ">=" not in requirement] == []


LIST_MODULES = """
import sys
from vsatool.cli.main import run
assert run(sys.argv[1:]) == 0
print(*sys.modules, file=sys.stderr)
"""


@pytest.mark.parametrize(
    ("build", "source", "query", "most"),
    [
        ("index-corpus", "notes/lines.txt", ["ship"], 49),
        ("index-corpus", "notes", ["ship"], 59),
        ("index-table", "table.csv", ["paris"], 58),
        ("index-table", "table.csv", ["--near", "age=30"], 49),
        ("build-te", "notes/lines.txt", ["ship"], 42),
    ],
)
def test_a_query_imports_few_modules(build, source, query, most):
    """Importing takes longer than most queries do. The limits are what is imported now, and should only fall."""
    Path("notes").mkdir()
    Path("notes/lines.txt").write_text("a ship sails\nthe harbour wall\n" * 3)
    Path("notes/letter.txt").write_text("the ship came home\n")
    Path("table.csv").write_text("name,city,age,born\nAnn Lee,Paris,31,1990-01-02\nBob Ray,Rome,45,1980-03-04\n")
    assert run([build, source, "-o", "store.vsa"]) == 0
    status, _, listed = process(sys.executable, "-c", LIST_MODULES, "query", "store.vsa", *query)
    imported = listed.split()
    modules = [name for name in imported if name.startswith("vsatool")]
    assert status == 0 and "vsatool.store.reader" in modules
    assert len(modules) <= most, sorted(modules)
    assert "tomllib" not in imported  # so the roles were not read


def test_the_entry_point_loads_no_library_that_it_has_yet_to_set_up():
    """NumPy reads the number of BLAS threads as it loads, and msgspec looks for typing_extensions."""
    status, listed, _ = process(sys.executable, "-c", "import sys, vsatool.cli.main; print(*sys.modules)")
    assert status == 0 and "click" in listed.split()
    assert {"numpy", "msgspec"}.isdisjoint(listed.split())

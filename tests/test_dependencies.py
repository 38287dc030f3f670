"""pyproject.toml declares the libraries that the package imports, and no others."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
OPTIONAL = [*EXTRAS["plot"], *EXTRAS["parquet"], *EXTRAS["dask"], *EXTRAS["meaning"]]
LATE_IMPORTERS = ("need", "library", "libraries.library")  # which take a module's name first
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

"""The layout and the direction of imports that docs/architecture.md describes."""

import ast
import graphlib
import importlib.util
from pathlib import Path

import pytest

import fastcount

PACKAGE_DIRECTORY = Path(fastcount.__file__).parent
# From the bottom. Packages on one layer do not import each other.
LAYERS = [
    {"_native"},
    {"runtime"},
    {"engine", "text", "formats", "measures", "info"},
    {"corpus", "plot"},
    {"readers", "table"},
    {"analysis"},
    {"lm", "cluster"},
    {"__init__"},
    {"cli"},
]
LAYER_INDICES = {name: index for index, names in enumerate(LAYERS) for name in names}
MAX_LAYER_COUNT = 9
MAX_TOP_LEVEL_COUNT = 16


def get_module_name(path):
    parts = path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


MODULE_PATHS = {
    get_module_name(path): path
    for pattern in ("*.py", "*.pyi")
    for path in PACKAGE_DIRECTORY.rglob(pattern)
}


def get_package_name(module):
    """Return the top-level entry of a module. `__main__` is the entry point of `cli`."""
    name = (*module.split("."), "__init__")[1]
    return "cli" if name == "__main__" else name


def find_imports(source, package):
    """Return the fastcount modules that any import statement in `source` names."""
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                child = f"{parent}.{alias.name}"
                names.add(child if child in MODULE_PATHS else parent)
    return {name for name in names if name.partition(".")[0] == "fastcount"}


def build_import_graph():
    return {
        module: find_imports(path.read_text("utf-8"), get_module_name(path.parent / "__init__.py"))
        for module, path in MODULE_PATHS.items()
    }


def is_import_allowed(module, imported):
    importer, target = get_package_name(module), get_package_name(imported)
    # Stubs have no effect at run time, and use the array aliases.
    is_stub_alias = MODULE_PATHS[module].suffix == ".pyi" and imported == "fastcount.runtime.arrays"
    return importer == target or LAYER_INDICES[target] < LAYER_INDICES[importer] or is_stub_alias


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import fastcount as fc", "fastcount"),
        ("from fastcount import count", "fastcount"),
        ("from fastcount import measures", "fastcount.measures"),
        ("import fastcount.table.pairs", "fastcount.table.pairs"),
        ("lazy from fastcount.table import pairs", "fastcount.table.pairs"),
        ("def f():\n    from ..table.pairs import Pairs", "fastcount.table.pairs"),
    ],
)
def test_every_form_of_import_is_detected(statement, expected):
    assert find_imports(statement, "fastcount.runtime") == {expected}
    assert not is_import_allowed("fastcount.runtime.files", expected)


def test_modules_import_only_lower_layers():
    violations = [
        (module, imported)
        for module, imports in build_import_graph().items()
        for imported in imports
        if not is_import_allowed(module, imported)
    ]
    assert violations == []


def test_imports_have_no_cycle():
    graph = {
        module: imports
        for module, imports in build_import_graph().items()
        if MODULE_PATHS[module].suffix == ".py"
    }
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        pytest.fail(f"import cycle: {' <- '.join(error.args[1])}")


def test_the_top_level_is_small():
    top_level_names = {module.split(".")[1] for module in MODULE_PATHS if "." in module}
    assert len(top_level_names) <= MAX_TOP_LEVEL_COUNT
    assert len(LAYERS) <= MAX_LAYER_COUNT
    assert set(map(get_package_name, MODULE_PATHS)) == set(LAYER_INDICES)


def test_a_small_job_imports_nothing_heavy(run_python):
    heavy_modules = {"pandas", "scipy", "rich", "regex", "pyarrow.parquet"}
    heavy_modules |= {"fastcount.lm", "fastcount._native.maxent", "fastcount.cluster"}
    program = f"""
import sys, fastcount as fc
pairs = fc.count(fc.Corpus.from_documents(["a b c a b"]))
pairs.top(), pairs.summary(), pairs.lookup(["a"], ["b"])
print(set(sys.modules) & {heavy_modules})
"""
    assert run_python(program) == "set()\n"

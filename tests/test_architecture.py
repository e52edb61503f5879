import ast
import re
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter

import pytest
from support import ROOT, TEXTBOOK

MATHEMATICS = ["model", "figures", "fit", "measure", "theory"]
# From the bottom up. A part may import those in the rows above its own.
LAYERS = [
    ["errors", "arrays", "memo", "paths"],
    ["limits", "names", "streams"],
    ["options"],
    *([part] for part in MATHEMATICS),
    ["results"],
    ["tables", "storage", "reports"],
    ["checks"],
    ["rows"],
    ["jobs"],
    ["frames", "cli"],
    ["api"],
    ["estimator"],
]


def imports_of(part):
    paths = [*ROOT.glob(f"bayescli/{part}/**/*.py"), *ROOT.glob(f"bayescli/{part}.py")]
    assert paths
    return [name for path in paths for name in imports_in(path)]


def imports_in(path):
    """Wherever they stand: inside functions and under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MATHEMATICS)
def test_the_mathematics_knows_no_tables_or_terminals(layer):
    libraries = {name.split(".")[0] for name in imports_of(layer)} - sys.stdlib_module_names
    assert libraries <= {"bayescli", "numpy", "scipy", "annotated_types"}


@pytest.mark.parametrize("part", [part for layer in LAYERS for part in layer])
def test_imports_point_down(part):
    level = next(i for i, layer in enumerate(LAYERS) if part in layer)
    used = {name.split(".")[1] for name in imports_of(part) if name.startswith("bayescli.")}
    assert used <= {part, *(other for layer in LAYERS[:level] for other in layer)}


def test_every_part_has_a_layer():
    parts = {path.stem for path in (ROOT / "bayescli").iterdir() if path.stem[0] != "_" and path.suffix != ".typed"}
    assert parts == {part for layer in LAYERS for part in layer}


@pytest.mark.parametrize("part", ["checks", "rows", "jobs"])
def test_no_parser_is_seen_above_the_tables(part):
    assert not {name.split(".")[0] for name in imports_of(part)} & {"pandas", "polars"}


def test_no_modules_import_one_another_in_a_circle():
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in ROOT.glob("bayescli/**/*.py")
    }
    del modules["bayescli"]  # it names the public interface, which it loads only on first use
    graph = {
        name: {used if used in modules else used.rpartition(".")[0] for used in imports_in(path)} & modules.keys()
        for name, path in modules.items()
    }
    assert graph["bayescli.jobs.train"] >= {"bayescli.fit.learning", "bayescli.jobs.accumulate"}
    TopologicalSorter(graph).prepare()  # raises an error that names the circle


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [
        *project["dependencies"],
        *(name for extra in project["optional-dependencies"].values() for name in extra),
    ]
    declared = set(re.findall(r"[a-z][\w-]+", " ".join(wanted).replace("-", "_").replace("scikit_learn", "sklearn")))
    imported = {name.split(".")[0] for layer in LAYERS for part in layer for name in imports_of(part)}
    assert imported - sys.stdlib_module_names - declared == {"bayescli", "arff"}  # which is liac-arff


def test_importing_the_package_does_not_import_scikit_learn():
    script = "import sys, bayescli; bayescli.train; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("arguments", [["--help"], ["boundary", TEXTBOOK], ["error-rate", TEXTBOOK]])
def test_work_on_a_model_alone_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bayescli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pandas", "polars", "scipy", "matplotlib"}

import ast
import re
import subprocess
import sys
import tomllib

import pytest
from support import ROOT, TEXTBOOK

MATHEMATICS = ["model", "fit", "measure", "theory"]
# From the bottom up. A part may import those in the rows above its own.
LAYERS = [
    ["errors", "arrays", "memo", "paths"],
    ["limits", "names", "streams"],
    ["options"],
    *([part] for part in MATHEMATICS),
    ["results"],
    ["tables", "storage", "reports"],
    ["jobs"],
    ["frames", "cli"],
    ["api"],
    ["estimator"],
]


def imports_of(layer):
    paths = [*ROOT.glob(f"bayescli/{layer}/**/*.py"), *ROOT.glob(f"bayescli/{layer}.py")]
    assert paths
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))):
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


def test_jobs_see_no_parser():
    assert not {name.split(".")[0] for name in imports_of("jobs")} & {"pandas", "polars"}


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [
        *project["dependencies"],
        *(name for extra in project["optional-dependencies"].values() for name in extra),
    ]
    declared = set(re.findall(r"[a-z][\w-]+", " ".join(wanted).replace("-", "_").replace("scikit_learn", "sklearn")))
    imported = {name.split(".")[0] for layer in LAYERS for part in layer for name in imports_of(part)}
    assert imported - sys.stdlib_module_names - declared == {"bayescli"}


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

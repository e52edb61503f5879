import ast
import subprocess
import sys

import pytest
from support import ROOT, TEXTBOOK

MATHEMATICS = ["model", "fit", "measure", "theory"]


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
    assert libraries <= {"bayescli", "numpy", "scipy"}
    used = {name.split(".")[1] for name in imports_of(layer) if name.startswith("bayescli.")}
    assert not used & {"cli", "api", "jobs", "render", "storage", "tables"}


@pytest.mark.parametrize("arguments", [["--help"], ["boundary", TEXTBOOK], ["error-rate", TEXTBOOK]])
def test_work_on_a_model_alone_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bayescli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pandas", "polars", "scipy", "matplotlib"}

import ast
import subprocess
import sys

import pytest
from support import ROOT, TEXTBOOK

MAY_IMPORT = {
    "cli": {"cli", "jobs", "files", "render", "core", "errors"},
    "api": {"jobs", "files", "core", "errors"},
    "jobs": {"jobs", "files", "render", "core", "errors"},
    "files": {"files", "core", "errors"},
    "render": {"render", "core", "errors"},
    "core": {"core", "errors"},
    "errors": set(),
}


def imports_of(layer):
    paths = [*ROOT.glob(f"bayescli/{layer}/**/*.py"), *ROOT.glob(f"bayescli/{layer}.py")]
    assert paths
    for node in (node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_down(layer):
    used = {name.split(".")[1] for name in imports_of(layer) if name.startswith("bayescli.")}
    assert used <= MAY_IMPORT[layer]


def test_the_core_knows_no_tables_or_terminals():
    libraries = {name.split(".")[0] for name in imports_of("core")} - sys.stdlib_module_names
    assert libraries <= {"bayescli", "numpy", "scipy"}


@pytest.mark.parametrize("arguments", [["--help"], ["boundary", TEXTBOOK], ["error-rate", TEXTBOOK]])
def test_work_on_a_model_alone_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "bayescli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"pandas", "polars", "scipy", "matplotlib"}

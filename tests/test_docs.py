"""The manual says what the program does."""

import os
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
from support import COMMAND, ROOT, SAMPLES, write

from bayescli.cli.app import application

refresh = runpy.run_path(ROOT / "docs/refresh.py")
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def comparable(text):
    """Long decimals cut short, as their last digits depend on the processor."""
    return re.sub(r"(\.\d{10})\d+", r"\1", text)


@pytest.mark.parametrize("page", refresh["WITH_EXAMPLES"], ids=lambda page: page.name)
def test_the_examples_give_the_output_shown(page):
    text, pictures = refresh["with_examples_run"](page)
    assert comparable(text) == comparable(page.read_text(encoding="utf-8"))
    assert pictures


def test_the_first_command_of_the_readme_goes_from_a_file_to_decisions():
    command = re.search(r"^uv run --no-dev bayescli .*", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE)[0]
    assert "Decisions on 344 rows" in refresh["on_a_terminal"](command.replace("uv run --no-dev ", ""), ROOT)


def test_the_reference_has_every_option_of_the_help():
    """By words, because Typer and Rich may change how they lay them out."""

    def words(text):
        return re.findall(r"[\w.,=/-]+", text)

    assert words(refresh["reference"]()) == words(refresh["REFERENCE"].read_text(encoding="utf-8"))


def test_the_help_shows_no_python_types():
    assert not re.search(r"<bool>|<list|<str>|\{DATA", refresh["REFERENCE"].read_text(encoding="utf-8"))


def test_the_schema_is_that_of_the_loader():
    assert refresh["schema"]() == refresh["SCHEMA"].read_text(encoding="utf-8")


def test_the_hand_written_examples_load(cli):
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs/model-file.md").read_text(encoding="utf-8"), re.DOTALL)
    assert [len(cli.report("boundary", write("m.json", example))["features"]) for example in examples] == [2, 3]


def test_the_python_example_runs(capsys):
    shutil.copytree(SAMPLES, "sample_data")
    exec(
        "".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)),
        {},
    )
    assert "p_default" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_option_that_a_remedy_names_exists():
    commands = typer.main.get_command(application([])).commands.values()
    flags = {
        flag for command in commands for option in command.params for flag in (*option.opts, *option.secondary_opts)
    }
    sources = [
        re.sub(r'""".*?"""|# .*?\n', "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
        for path in ROOT.glob("bayescli/**/*.py")
    ]
    named = {f"--{name.replace('_', '-')}" for source in sources for name in re.findall(r"`(\w+)(?:=[^`]+)?`", source)}
    assert len(named) > 20
    assert named <= flags


@pytest.mark.parametrize(
    ("line", "completion"), [("bayescli err", "error-rate"), ("bayescli train --covariance sh", "shared")]
)
def test_shell_completion(line, completion):
    asked = {"_BAYESCLI_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    assert subprocess.run(COMMAND, env=os.environ | asked, capture_output=True, text=True).stdout.split() == [
        completion
    ]
    assert not list(Path().iterdir())

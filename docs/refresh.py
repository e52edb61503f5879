"""Write the generated parts of the manual anew: the command reference, the schema, and the output of the examples."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from bayescli.storage.model_document import ModelDocument

ROOT = Path(__file__).resolve().parents[1]
REFERENCE = ROOT / "docs/commands.md"
SCHEMA = ROOT / "docs/model.schema.json"
WITH_EXAMPLES = [ROOT / "README.md", ROOT / "docs/tutorial.md"]
COMMANDS = ["", "train", "classify", "boundary", "error-rate", "inspect", "accumulate"]
INTRODUCTION = """# Commands

This page is what `--help` prints. `bayescli --install-completion` sets up completion in your shell.
"""


def on_a_terminal(command, folder):
    """What a command shows on a terminal 80 columns wide, without the colours."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLUMNS": "80", "TERM": "xterm", "NO_COLOR": "1", "PYTHONUTF8": "1"}
    screen, terminal = pty.openpty()
    shell = ["bash", "-o", "pipefail", "-c", command]
    with subprocess.Popen(
        shell, cwd=folder, env=environment, stdin=terminal, stdout=terminal, stderr=terminal
    ) as child:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 1 << 16):
                shown += chunk
    os.close(screen)
    # A progress bar, which a slow machine may show, lies between hiding the cursor and erasing its line.
    text = re.sub(r"\x1b\[\?25l.*?\x1b\[\?25h.*?\x1b\[2K|\x1b\[[0-9;]*m", "", shown.decode(), flags=re.DOTALL)
    if child.returncode:
        raise RuntimeError(f"{command} failed: {text}")
    return "".join(f"{line.rstrip()}\n" for line in text.splitlines())


def reference():
    helps = (on_a_terminal(f"bayescli {name} --help", ROOT).strip("\n") for name in COMMANDS)
    sections = (
        f"\n## {name or 'bayescli'}\n\n```text\n{text}\n```\n" for name, text in zip(COMMANDS, helps, strict=True)
    )
    return INTRODUCTION + "".join(sections)


def schema():
    keys = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | ModelDocument.model_json_schema()
    return json.dumps(keys, indent=2, ensure_ascii=False) + "\n"


def with_examples_run(page):
    def run_block(block):
        commands = re.findall(r"^\$ (.*)", block[1], re.MULTILINE)
        return (
            "```console\n" + "".join(f"$ {command}\n{on_a_terminal(command, folder)}" for command in commands) + "```"
        )

    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "sample_data", Path(folder, "sample_data"))
        text = re.sub(r"```console\n(.*?)```", run_block, page.read_text(encoding="utf-8"), flags=re.DOTALL)
        return text, {path.name: path.read_bytes() for path in Path(folder).glob("*.png")}


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
    SCHEMA.write_text(schema(), encoding="utf-8")
    for page in WITH_EXAMPLES:
        text, pictures = with_examples_run(page)
        page.write_text(text, encoding="utf-8")
        for name, content in pictures.items():
            if re.search(rf"\((docs/)?{name}\)", text):
                (ROOT / "docs" / name).write_bytes(content)

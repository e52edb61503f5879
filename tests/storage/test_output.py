"""Nothing is lost when things go wrong. Most of these need a process of their own."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from support import COMMAND, IRIS, LINE, TEXTBOOK, write

ROWS = b"x1,x2\n" + b"3.25,4.5\n" * 100_000


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=60, **options)


def test_an_error_leaves_the_old_output_and_no_draft(cli, block_size):
    block_size(100_000)
    cli.refuses("classify", TEXTBOOK, write("q.csv", ROWS + b"3,x\n"), "-o", write("out.csv", "old"), naming=["100002"])
    assert (Path("out.csv").read_text(), sorted(os.listdir())) == ("old", ["out.csv", "q.csv"])


def test_a_replaced_file_keeps_its_permissions_and_a_link_stays_one(cli):
    Path(write("real.json", "old")).chmod(0o640)
    Path("link.json").symlink_to("real.json")
    cli.train(IRIS, to="link.json")
    assert Path("link.json").is_symlink()
    assert Path("real.json").stat().st_mode & 0o777 == 0o640
    assert "setosa" in Path("real.json").read_text()


def test_an_output_is_never_an_input_nor_another_output(cli):
    Path("alias.csv").hardlink_to(write("t.csv", LINE))
    cli.refuses("train", "t.csv", "-o", "alias.csv", naming=["t.csv"], status=2)
    cli.refuses("classify", cli.train("t.csv"), "t.csv", "--output-dir", ".", naming=["t.csv"], status=2)
    cli.refuses("train", "t.csv", "-o", "absent/m.json", naming=["absent/m.json"])
    with open("t.csv", "rb") as redirected:
        assert run("train", "-", "-o", "t.csv", stdin=redirected).returncode == 2
    assert Path("t.csv").read_text() == LINE


@pytest.mark.parametrize(
    "arguments",
    [
        ["classify", TEXTBOOK, "q.csv", "-o", "out.csv"],
        ["classify", TEXTBOOK, "q.csv", "-o", "out.parquet"],
        ["boundary", TEXTBOOK, "--plot", "out.png"],
    ],
)
def test_a_full_disk_keeps_the_old_output(arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    write("q.csv", ROWS)
    output = write(arguments[-1], "old")
    done = run(*arguments, preexec_fn=limit, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    assert done.returncode == 1
    assert f"error: Cannot write {output}".encode() in done.stderr
    assert (Path(output).read_text(), sorted(os.listdir())) == ("old", [output, "q.csv"])


def test_a_named_pipe_is_written_in_place(cli):
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        cli("classify", TEXTBOOK, "--point", "3,4", "-o", "pipe")
        assert reader.stdout.read().startswith(b"decision,p_a,p_b\na,")
    assert Path("pipe").is_fifo()

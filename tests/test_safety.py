"""Nothing is lost when things go wrong. Most of these need a process of their own."""

import os
import pty
import resource
import signal
import subprocess
import time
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


@pytest.mark.parametrize(
    "stop", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGKILL], ids=lambda stop: stop.name
)
def test_a_signal_keeps_the_old_output(stop):
    def accept_interrupts():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for number in (signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, signal.SIG_DFL)

    command = [*COMMAND, "classify", TEXTBOOK, "-", "-o", write("out.csv", "old")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=accept_interrupts) as job:
        job.stdin.write(ROWS + ROWS[6:] * 12)
        job.stdin.flush()
        time.sleep(0.3)
        assert len(os.listdir()) == 2
        job.send_signal(stop)
        assert (job.wait(timeout=20), job.stderr.read()) == (-stop, b"")
    assert Path("out.csv").read_text() == "old"
    assert stop == signal.SIGKILL or os.listdir() == ["out.csv"]


def test_a_named_pipe_is_written_in_place(cli):
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"], stdout=subprocess.PIPE) as reader:
        cli("classify", TEXTBOOK, "--point", "3,4", "-o", "pipe")
        assert reader.stdout.read().startswith(b"decision,p_a,p_b\na,")
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize(
    ("arguments", "status"),
    [(["classify", TEXTBOOK, "q.csv"], 0), (["--help"], 0), (["error-rate", TEXTBOOK, "--max-error", "0"], 3)],
)
def test_a_closed_pipe_is_no_failure_and_hides_none(arguments, status):
    write("q.csv", ROWS)
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, b"error" in done.stderr.lower()) == (status, bool(status))


def test_standard_input_is_read_unless_it_is_a_terminal():
    model = run("train", "-", "-q", input=LINE.replace(",", ";").encode()).stdout
    assert run("classify", "-", "--point", "1", input=model).stdout.startswith(b"decision,p_A,p_B\nA,0.98201379003")
    screen, terminal = pty.openpty()
    assert b"is a terminal" in run("train", "-", stdin=terminal).stderr
    os.close(screen)
    os.close(terminal)


def test_an_ascii_locale_and_hostile_names(cli):
    model = cli.train(write("t.csv", LINE.replace("A", "é\x1b[2J[/x]")))
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "GITHUB_ACTIONS": "true"}
    table = run("error-rate", model, env=environment).stdout.decode("ascii")
    assert "D^2 = 16" in " ".join(table.split())
    assert r"\xe9\x1b[2J[/x]" in table
    assert "\x1b" not in table + run("--help", env=environment).stdout.decode("ascii")
    assert "é".encode() in run("classify", model, "t.csv", env=environment).stdout

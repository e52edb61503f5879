import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import COMMAND, LINE, TEXTBOOK, write

ROWS = b"x1,x2\n" + b"3.25,4.5\n" * 100_000


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, timeout=60, **options)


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

"""Threads, shards, Makefiles and clusters."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import COMMAND, IRIS, SAMPLES, TEXTBOOK, random_frame, write

import bayescli
from bayescli.rows import cluster, context
from bayescli.rows.context import Context


@pytest.fixture
def shards():
    frame = random_frame(0, [3000, 40, 2000], 3).assign(
        site=np.repeat(["z", "m", "a"], 1680), w=np.arange(5040) % 3 + 1
    )
    frame.iloc[::97, 0] = np.nan
    return [write(f"part{i}.csv", frame[i * 1680 : (i + 1) * 1680]) for i in range(3)]


def test_jobs_change_no_byte(cli, shards, block_size):
    block_size(10_000)
    assert len({cli("train", *shards, "-l", "label", "-j", jobs).out for jobs in (1, 3)}) == 1
    assert len({cli("classify", cli.train(*shards, "-l", "label"), *shards, "-j", jobs).out for jobs in (1, 3)}) == 1


def test_workers_take_items_only_a_little_ahead():
    taken = []
    results = Context(jobs=3).map(lambda item: item, (taken.append(i) or i for i in range(1000)))
    assert [next(results) for _ in range(10)] == list(range(10))
    assert len(taken) <= 14


@pytest.mark.parametrize("options", [[], ["--categorical", "site", "--weights", "w"]])
@pytest.mark.parametrize("covariance", ["auto", "shared"])
def test_moments_train_like_their_data(cli, shards, options, covariance):
    for shard in shards:
        cli("accumulate", shard, "-l", "label", *options, "-o", f"{shard}.json")
    expected = cli.fit(*shards, "-l", "label", *options, "--covariance", covariance)
    assert cli.fit(*(f"{shard}.json" for shard in shards), "--covariance", covariance) == expected
    assert cli.fit(f"{shards[0]}.json", *shards[1:], "--covariance", covariance) == expected


def test_shards_that_disagree_are_refused_by_name(cli):
    cli("accumulate", IRIS, "-o", "all.json")
    cli("accumulate", IRIS, "--ignore", "petal_width", "-o", "fewer.json")
    cli.refuses("train", "all.json", "fewer.json", naming=["fewer.json", "'petal_width' is a feature only in all.json"])
    assert len(cli.fit("all.json", "fewer.json", "--ignore", "petal_width")["features"]) == 3
    cli.refuses("train", "all.json", "--weights", "w", naming=["all.json", "'w'"])
    cli("accumulate", IRIS, "--covariance", "diagonal", "--sample", 50, "-o", "diagonal.json")
    cli.refuses("train", "diagonal.json", "--covariance", "full", naming=["correlations"])


def test_an_empty_shard_adds_nothing(cli):
    cli("accumulate", write("none.csv", pd.read_csv(IRIS)[:0]), "-o", "none.json")
    assert cli.fit("none.json", IRIS)["classes"] == cli.fit(IRIS)["classes"]


def test_make_rebuilds_only_what_depends_on_a_changed_shard():
    shutil.copytree(SAMPLES, "samples", ignore=shutil.ignore_patterns("build"))
    pipeline = Path("samples/pipeline")

    def make(*settings, status=0):
        command = ["make", "-j", "-C", pipeline, f"BAYESCLI={' '.join(COMMAND)}", *settings]
        assert subprocess.run(command, capture_output=True).returncode == status
        return {path.name: path.stat().st_mtime_ns for path in (pipeline / "build").iterdir()}

    before = make()
    assert make() == before
    (pipeline / "shards/march.csv").touch()
    assert "gate.txt" not in make("MAX_RISK=0.01", status=2)
    after = make()
    assert {name for name in before if after[name] == before[name]} == {"january.moments.json", "february.moments.json"}
    assert {"march.moments.json", "model.json", "january.scores.csv", "regions.png"} < set(after)


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, silence_logs=50) as local:
        yield local


def test_a_cluster_gives_the_same_bytes(cli, shards, dask):
    on_cluster = "--cluster", dask.scheduler_address
    assert cli.fit(*shards, "-l", "label", *on_cluster) == cli.fit(*shards, "-l", "label")
    model = cli.train(*shards, "-l", "label")
    cli("classify", model, *shards, "--output-dir", "here")
    assert "missing cells" in cli("classify", model, *shards, "--output-dir", "there", *on_cluster).err
    assert all(Path("here", shard).read_bytes() == Path("there", shard).read_bytes() for shard in shards)


def test_a_worker_may_die_in_the_middle_of_a_file(cli, shards, dask):
    """The second shard is a named pipe, which holds its worker until that is killed; then it is the file again."""
    expected = cli.fit(*shards, "-l", "label")
    os.rename(shards[1], "real.csv")
    os.mkfifo(shards[1])
    killed = []

    def kill_the_reader():
        with open(shards[1], "wb"):
            os.rename("real.csv", shards[1])
            time.sleep(1.5)  # for the other files to be done
            for worker in dask.scheduler.workers.values():
                if worker.processing:
                    killed.append(dask.workers[worker.name].pid)
                    os.kill(killed[-1], 9)

    killer = threading.Thread(target=kill_the_reader, daemon=True)
    killer.start()
    assert cli.fit(*shards, "-l", "label", "--cluster", dask.scheduler_address) == expected
    killer.join()
    assert killed


def test_faults_on_a_cluster_are_clear(cli, dask):
    on_cluster = "--cluster", dask.scheduler_address
    cli.refuses("train", IRIS, "absent.csv", *on_cluster, naming=["cannot see", "absent.csv"])
    cli.refuses("train", IRIS, write("bad.csv", IRIS.read_text() + "1,2\n"), *on_cluster, naming=["bad.csv, line 152"])
    model = cli.train(IRIS)
    cli.refuses("classify", model, IRIS, *on_cluster, naming=["--output-dir"], status=2)
    cli.refuses(
        "classify", model, IRIS, "copy/iris.csv", "--output-dir", "out", *on_cluster, naming=["one name"], status=2
    )


def test_a_worker_of_another_version_is_named(cli, dask, monkeypatch):
    monkeypatch.setattr(bayescli, "__version__", "9.9")
    cli.refuses("train", IRIS, "--cluster", dask.scheduler_address, naming=["worker", "9.9"])


def test_after_an_interrupt_no_worker_replaces_an_output(cli, dask):
    """The input is a named pipe, so the worker is in the middle of it when the command is stopped."""
    os.mkfifo("q.csv")
    os.mkdir("out")
    write("out/q.csv", "old")
    command = [*COMMAND, "classify", TEXTBOOK, "q.csv", "--output-dir", "out", "--cluster", dask.scheduler_address]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as job, open("q.csv", "wb") as pipe:
        job.terminate()
        assert job.stderr.read() == b""
        time.sleep(0.5)
        pipe.write(b"x1,x2\n1,2\n")
    time.sleep(1.5)
    assert Path("out/q.csv").read_text() == "old"


@pytest.mark.parametrize(("quota", "most"), [("50000 100000", 1), ("max 100000", 8)])
def test_a_containers_quota_limits_the_threads(monkeypatch, quota, most):
    monkeypatch.setattr(context, "CPU_QUOTA", Path(write("cpu.max", quota)))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert context.default_jobs.__wrapped__() == most


def test_a_scheduler_that_does_not_answer(cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        cli.refuses("train", IRIS, "--cluster", address, naming=[address])


def test_a_missing_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    cli.refuses("train", IRIS, "--cluster", "unused", naming=["[cluster]"])


def test_moments_remember_the_columns_judged_empty(cli):
    cli("accumulate", write("a.csv", pd.read_csv(IRIS).assign(late=np.nan)), "-l", "species", "-o", "a.json")
    cli.refuses("train", "a.json", write("b.csv", pd.read_csv(IRIS).assign(late=2)), naming=["b.csv, line 2", "'late'"])

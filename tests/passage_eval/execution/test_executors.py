import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from passage_eval.execution import run_requests, score_run_artifact
from tests.passage_eval.workflow import (
    assert_planners_gone,
    posix_only,
    refusal,
    route_hashes,
    succeed,
    wait_for,
    write_spec,
)

FIELDS = {"n_samples": 30, "measure_latency": True, "latency_warmup": 0}

# In a process of its own, so that Dask's threads and sockets end with it.
CLUSTER = """
import sys
from distributed import LocalCluster
with LocalCluster(
    n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
    scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    silence_logs=50,
) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def serial(tmp_path_factory, task_folder):
    folder = tmp_path_factory.mktemp("serial")
    [seed_folder] = run_requests(write_spec(folder, task_folder, **FIELDS), folder / "run")
    return seed_folder


def assert_same_as_serial(run, serial):
    assert route_hashes(run / "seed-none") == route_hashes(serial)
    ours, theirs = (score_run_artifact(each)[None] for each in (run, serial))
    assert ours["metrics"] == theirs["metrics"]
    assert (ours["latency"]["parallel"], theirs["latency"]["parallel"]) == (True, False)


def test_workers_change_only_the_latency_and_its_label(spec_file, tmp_path, serial):
    succeed("run", "--spec", spec_file(**FIELDS), "--output", tmp_path / "run", "--workers", 2)
    assert_same_as_serial(tmp_path / "run", serial)
    assert len((tmp_path / "built.txt").read_text().splitlines()) == 2
    assert_planners_gone(tmp_path)

    compared = succeed(
        "compare", "--run", serial, "--run", tmp_path / "run", "--json", "--resamples=50"
    )
    [pair] = json.loads(compared)["pairs"]
    assert not [name for name in pair["contrasts"] if "latency" in name]
    assert any("serial, and the other timed in process, parallel" in n for n in pair["notes"])


def test_any_executor_will_do(spec_file, tmp_path, serial):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as executor:
        run_requests(spec_file(**FIELDS), tmp_path / "run", executor=executor)
    assert_same_as_serial(tmp_path / "run", serial)
    assert len((tmp_path / "built.txt").read_text().splitlines()) == 1
    assert_planners_gone(tmp_path)


@posix_only
def test_dask_builds_and_runs_as_serial_does_though_a_worker_is_killed(
    spec_file, tmp_path, task_folder, serial
):
    pytest.importorskip("distributed")

    def kill_the_worker_that_hangs():
        hanging = tmp_path / "hanging.txt"
        wait_for(lambda: hanging.exists() and hanging.read_text())
        os.kill(int(hanging.read_text()), signal.SIGKILL)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("tcp://127.0.0.1:")
        succeed(
            *("build", "--dem", task_folder / "hills.tif", "--resolution", 16, "--n-samples", 60),
            *("--output", tmp_path / "data", "--scheduler", address),
        )
        killer = threading.Thread(target=kill_the_worker_that_hangs)
        killer.start()
        spec = spec_file(faults={12: "hang_once"}, dataset_path="data", **FIELDS)
        succeed("run", "--spec", spec, "--output", tmp_path / "run", "--scheduler", address)
        killer.join()
        assert_planners_gone(tmp_path)
    assert_same_as_serial(tmp_path / "run", serial)
    assert route_hashes(tmp_path / "run/seed-none/cold") == route_hashes(serial / "cold")


def test_workers_and_a_scheduler_exclude_each_other(spec_file, tmp_path):
    options = ["--workers", 2, "--scheduler", "tcp://127.0.0.1:1"]
    assert "not both" in refusal("run", "--spec", spec_file(), "--output", tmp_path, *options)

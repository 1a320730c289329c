"""What goes wrong around a planner is never saved as the planner's failure."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from passage_eval.records.spec import split_command
from tests.passage_eval.workflow import posix_only, read_lines, succeed

COMMAND = [sys.executable, "-m", "passage_eval", "run"]
TALKER = """
import json, sys
sys.stdin.buffer.readline()
print('{"ready": true}', flush=True)
for line in sys.stdin.buffer:
    task = json.loads(line)
    sys.stdin.buffer.read(9 * 256)
    print("to the log", file=sys.stderr, flush=True)
    print("to the harness")
    print(json.dumps({"sample_id": task["sample_id"], "status": "no_path"}), flush=True)
"""


def statuses(run):
    return [record["status"] for record in read_lines(run / "seed-none/requests.jsonl")]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("is_python", [True, False])
def test_a_full_log_disk_loses_only_the_text(spec_file, tmp_path, is_python):
    program = {"inference": None, "command": [sys.executable, "-c", TALKER]}
    spec = spec_file(faults={0: "talks", 1: "talks"}, **{} if is_python else program)
    with Path("/dev/full").open("wb") as full:
        arguments = ["--spec", spec, "--output", tmp_path / "run", "--json"]
        subprocess.run([*COMMAND, *arguments], stderr=full, check=True)
    assert statuses(tmp_path / "run") == ["ok" if is_python else "no_path"] * 6


@posix_only
def test_a_pause_of_the_harness_is_charged_in_neither_status_nor_time(spec_file, tmp_path):
    spec = spec_file(faults={2: "pauses_the_harness_once"}, budget={"wall_time_ms": 600})
    subprocess.run([*COMMAND, "--spec", spec, "--output", tmp_path / "run"], check=True)
    assert statuses(tmp_path / "run") == ["ok"] * 6
    assert len((tmp_path / "built.txt").read_text().splitlines()) == 1


def test_a_fresh_process_follows_a_memory_error_and_run_lists_the_failures(spec_file, tmp_path):
    spec = spec_file(faults={1: "leaks", 3: "stops_short", 4: "stops_short"})
    printed = succeed("run", "--spec", spec, "--output", tmp_path / "run")
    assert statuses(tmp_path / "run") == ["ok", "oom", "ok", "invalid_path", "invalid_path", "ok"]
    assert "invalid_path  2         0000000003: the route ends at" in printed
    again = succeed("run", "--spec", spec, "--output", tmp_path / "run", "--resume", "--json")
    assert [(each["status"], each["count"]) for each in json.loads(again)["failures"]] == [
        ("invalid_path", 2),
        ("oom", 1),
    ]


# In a process of its own, so that Dask's threads and sockets end with it.
EMPTIED_CLUSTER = """
import warnings
from distributed import Client, LocalCluster
from passage_eval import parallel
parallel._WORKER_CHECK_SECONDS = 0.05
with LocalCluster(
    n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None,
    scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False}, silence_logs=50,
) as cluster, Client(cluster) as client:
    warnings.simplefilter("always", parallel.InputWarning)
    warnings.showwarning = lambda text, *_, **__: (print(text), cluster.scale(1))
    for mapping in (parallel.map_ordered, parallel.map_unordered):
        print(list(mapping(parallel.DaskExecutor(client), abs, [-1])))
        cluster.scale(0)
        while client.nthreads():
            pass
"""


def test_a_cluster_without_workers_is_named_and_waited_for():
    pytest.importorskip("distributed")
    printed = subprocess.check_output(
        [sys.executable, "-c", EMPTIED_CLUSTER], text=True, timeout=90
    )
    assert printed.count("the cluster had no worker; waiting for one to join\n[1]\n") == 2


def test_quotes_leave_a_command_on_any_system():
    command = r""""C:\Program Files\p.exe" C:\O'Neil\net.pt #1"""
    assert split_command(command, on_windows=True) == [
        r"C:\Program Files\p.exe",
        r"C:\O'Neil\net.pt",
        "#1",
    ]
    assert split_command(r"'./a b' c\ d", on_windows=False) == ["./a b", "c d"]

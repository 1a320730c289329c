"""Specs, routes files and runs for tests."""

import io
import json
import os
import shutil
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from passage_eval.cli import main
from passage_eval.io.dataset import open_cohort

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and processes")


class Result(NamedTuple):
    code: int
    out: str
    err: str


def cli(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main([str(argument) for argument in arguments])
    return Result(code, out.getvalue(), err.getvalue())


def succeed(*arguments):
    result = cli(*arguments)
    assert result.code == 0, result.err
    return result.out


def refusal(*arguments):
    result = cli(*arguments)
    assert result.code == 2
    assert result.err.startswith("error: ")
    return result.err


def write_spec(folder, dataset, faults=None, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "planners.py").exists():
        shutil.copyfile(Path(__file__).with_name("planners.py"), folder / "planners.py")
    spec = {
        "method_name": "scripted",
        "family": "test",
        "architecture": "none",
        "inference": "planners:Scripted",
        "inference_kwargs": {"faults": faults},
        "dataset_path": str(dataset),
        "resolution": 16,
        "split": "test",
        "n_samples": 6,
        "seeds": None,
        "measure_latency": False,
    }
    path = folder / "spec.json"
    path.write_text(json.dumps(spec | fields))
    return path


def scenes_of(dataset, n_samples=None):
    return list(open_cohort(dataset_path=dataset, resolution=16, split="test", n_samples=n_samples))


def optimal_routes(dataset, n_samples=None):
    scenes = scenes_of(dataset, n_samples)
    return [{"sample_id": each.sample_id, "path": each.oracle_path.tolist()} for each in scenes]


def detoured(line, loops=1):
    """The route, stepping out and back `loops` times first."""
    return line | {"path": line["path"][:2] * loops + line["path"]}


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def imported_run(folder, dataset, lines, **fields):
    spec = write_spec(folder, dataset, **{"n_samples": None} | fields)
    routes = write_lines(folder / "routes.jsonl", lines)
    succeed("score", "--routes", routes, "--spec", spec, "--output", folder / "run")
    return folder / "run"


def edited_dataset(dataset, folder, edit):
    """A copy of a dataset, whose list of rows `edit` has changed in place."""
    [shard] = dataset.rglob("*.parquet")
    table = pq.read_table(shard)
    rows = table.to_pylist()
    edit(rows)
    target = folder / shard.relative_to(dataset)
    target.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows, table.schema), target)
    return folder


def route_hashes(seed_folder):
    records = read_lines(seed_folder / "requests.jsonl")
    return [(each["sample_id"], each["repeat_index"], each["route_hash"]) for each in records]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def assert_planners_gone(folder):
    pids = [int(pid) for pid in (folder / "pids.txt").read_text().split()]
    assert pids
    wait_for(lambda: not any(map(_is_running, pids)), seconds=10)


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

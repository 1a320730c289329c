"""The process in which a Python planner lives, and is timed."""

import faulthandler
import json
import os
import random
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import IO

import msgspec
import numpy as np

from passage_eval.planners import wire
from passage_eval.planners.loading import Plan, attempt, describe, load_planner, source_hashes
from passage_eval.records import GraphSpec, PlanRequest
from passage_eval.records.grids import encode_tensor

_LARGE_BLOCK_BYTES = 1 << 24


def main(inference: str, inference_format: str, *folders: str) -> None:
    """Serve requests until the input closes. The first folder becomes the working directory."""
    requests, answers = _take_standard_streams()
    faulthandler.enable()
    # Once it has freed one large block, glibc reuses memory for the next request's arrays.
    # Otherwise it maps them afresh, and the page faults cost more than the copies.
    np.empty(_LARGE_BLOCK_BYTES, np.uint8)
    start = json.loads(requests.readline())
    try:
        os.chdir(folders[0])
        sys.path[:0] = folders
        plan = _build(inference, inference_format, start)
    except (Exception, SystemExit) as error:
        _send(answers, {"ready": False, "reason": describe(error)})
        return
    sources = source_hashes(inference, [Path(folder) for folder in folders])
    _send(answers, {"ready": True, "sources": sources})
    memory = start.get("memory")
    shared = None if memory is None else wire.SharedGrids(memory, writable=False)
    while line := requests.readline():
        header = msgspec.json.decode(line, type=wire.RequestHeader)
        grids = shared.grids(header) if shared else wire.read_grids(requests, header)
        _send_answer(answers, _answer(plan, header, grids))


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep the pipes for the protocol; what the planner prints goes to standard error."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, answers


def _build(inference: str, inference_format: str, start: wire.Message) -> Plan:
    seed = start["seed"] or 0
    _seed(seed)
    import_module(inference.partition(":")[0])
    _seed(seed)  # the import may have loaded torch
    return load_planner(inference, inference_format, start["kwargs"])


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _answer(plan: Plan, header: wire.RequestHeader, grids: wire.Grids) -> wire.Message:
    _seed(header.request_seed)
    (heights, blocked, friction, tensor), graph = grids, GraphSpec(**header.graph)
    if tensor is None:  # it follows from the arrays, and is cheaper to rebuild than to pipe
        stored = header.metadata["calibration"]
        calibration = stored["min"], stored["max"]
        tensor = encode_tensor(heights, blocked, header.start, header.goal, calibration)

    began = time.perf_counter()
    limit = header.budget.wall_time_ms
    request = PlanRequest(
        sample_id=header.sample_id,
        elevation=heights,
        obstacles=blocked,
        start=header.start,
        goal=header.goal,
        cost_model=header.cost_model,
        cost_weight=header.cost_weight,
        graph=graph,
        friction=friction,
        budget=header.budget,
        metadata=header.metadata,
        input_tensor=tensor,
        deadline_monotonic=None if limit is None else began + limit / 1000,
    )
    called = time.perf_counter()
    result, reason = attempt(plan, request)
    ended = time.perf_counter()
    return wire.result_message(result) | {
        "sample_id": header.sample_id,
        "path": "malformed" if result.path is None else None,
        "route": None if result.path is None else result.path.astype("<f8").tobytes(),
        "reason": reason,
        "total_wall_ms": (ended - began) * 1000,
        "candidate_wall_ms": (ended - called) * 1000,
    }


def _send_answer(answers: IO[bytes], answer: wire.Message) -> None:
    try:
        _send(answers, answer)
    except (TypeError, ValueError, RecursionError) as error:
        # Notes that JSON cannot hold are no reason to fail a route.
        dropped = {"diagnostics": {"not_stored": str(error)}}
        _send(answers, answer | {"stage_spans": {}, "resource_peaks": {}} | dropped)


def _send(answers: IO[bytes], message: wire.Message) -> None:
    answers.write(wire.encode_line(message))
    answers.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])

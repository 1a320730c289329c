"""Turning a planner of any kind into one function from a request to a result, and calling it."""

import inspect
import sys
import sysconfig
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from evalcore.storage import fingerprint_file
from passage_eval.records import PlanRequest, PlanResult
from passage_eval.records.graph import restricts_moves
from passage_eval.scoring import route_array

Plan = Callable[[PlanRequest], PlanResult]

_HARNESS = ("passage_eval", "evalcore", "__main__")
_CANCELLATIONS = ("KeyboardInterrupt", "CancelledError")
_MEMORY_ERRORS = ("MemoryError", "OutOfMemoryError")
_SCENE_KEYWORDS = ("elevation", "obstacles", "start", "goal", "cost_model", "cost_weight")


def load_planner(inference: str, inference_format: str, kwargs: Mapping[str, Any]) -> Plan:
    module, _, attribute = inference.partition(":")
    target: Any = reduce(getattr, attribute.split("."), import_module(module))
    if isinstance(target, type):
        target, kwargs = target(**kwargs), {}
    return as_plan(target, inference_format, kwargs)


def as_plan(target: Any, inference_format: str, kwargs: Mapping[str, Any]) -> Plan:
    call = _caller(target, inference_format, kwargs)
    return lambda request: _as_result(call(request))


def source_hashes(inference: str, roots: Sequence[Path]) -> dict[str, str]:
    """Digests of the planner's package, and of the user's other modules that are now loaded."""
    package = inference.partition(":")[0].partition(".")[0]
    hashes = {}
    for name, module in sorted(sys.modules.copy().items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        top = name.partition(".")[0]
        if top in _HARNESS or not isinstance(file, str):
            continue
        path = Path(file)
        if (top == package or _is_users(path, roots)) and path.is_file():
            hashes[name] = fingerprint_file(path)
    return hashes


def _is_users(path: Path, roots: Sequence[Path]) -> bool:
    installed = path.is_relative_to(sysconfig.get_path("stdlib")) or any(
        part.endswith("-packages") for part in path.parts
    )
    return not installed and any(map(path.is_relative_to, roots))


def _caller(
    target: Any, inference_format: str, kwargs: Mapping[str, Any]
) -> Callable[[PlanRequest], Any]:
    if hasattr(target, "plan"):
        return partial(target.plan, **kwargs)
    if hasattr(target, "predict_path"):
        return lambda request: target.predict_path(request.to_scene(), **kwargs)
    if not callable(target):
        raise TypeError("it is no function, and has neither plan nor predict_path")
    if inference_format == "request":
        return partial(target, **kwargs)
    takes = [name for name in ("graph", "friction") if name not in kwargs and _takes(target, name)]

    def call(request: PlanRequest) -> Any:
        # A task with the released rules is passed as it always was.
        rules = {"graph": restricts_moves(request.graph), "friction": request.friction is not None}
        names = [name for name in takes if rules[name]]
        if inference_format == "tensor":
            return target(
                request.tensor(), **{name: getattr(request, name) for name in names}, **kwargs
            )
        return target(
            **{name: getattr(request, name) for name in (*_SCENE_KEYWORDS, *names)}, **kwargs
        )

    return call


def _takes(function: Callable[..., Any], keyword: str) -> bool:
    try:
        inspect.signature(function).bind_partial(**{keyword: None})
    except (TypeError, ValueError):
        return False
    return True


def _as_result(output: Any) -> PlanResult:
    if isinstance(output, PlanResult):
        return output
    return PlanResult(getattr(output, "predicted_path", output))


def attempt(plan: Plan, request: PlanRequest) -> tuple[PlanResult, str]:
    """The planner's result with its route as an array, or else a failure and its reason."""
    try:
        result = plan(request)
        torch = sys.modules.get("torch")
        if torch is not None and torch.cuda.is_initialized():
            torch.cuda.synchronize()
        # Inside the timer: a generator does its planning while it is being read.
        return replace(result, path=route_array(result.path)), ""
    except BaseException as error:
        return PlanResult(np.empty((0, 2)), status=_status_of(error)), describe(error)


def _status_of(error: BaseException) -> str:
    names = {kind.__name__ for kind in type(error).__mro__}
    if not names.isdisjoint(_MEMORY_ERRORS):
        return "oom"
    return "runtime_error" if names.isdisjoint(_CANCELLATIONS) else "cancelled"


def describe(error: BaseException) -> str:
    """The exception, and the last line outside the harness that it passed through."""
    harness = str(Path(__file__).parents[1])
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((harness, "<")) and "importlib" not in frame.filename
    ]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}".removesuffix(": ") + place

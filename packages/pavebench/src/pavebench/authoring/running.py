"""Writing a submission by calling a model, with its latency measured."""

import hashlib
import importlib
import re
import sys
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from evalcore.storage import atomic_path, to_json
from pavebench.errors import InputError, counted, located, some_of, warn
from pavebench.evaluation.in_memory import plain
from pavebench.evaluation.submissions import CaseSource, Progress, cases_of, limited_to
from pavebench.io.images import read_image
from pavebench.io.predictions import read_predictions
from pavebench.io.rasters import array_raster, as_array
from pavebench.io.text import FORMAT_VERSION, PathLike, Record, parse_record, relative_to
from pavebench.limits import MAX_FILE_BYTES, MAX_RECORD_BYTES
from pavebench.records.cases import Case
from pavebench.records.settings import DEFAULT_CONVENTIONS, Conventions, Task, Track

_ANSWERS = {"mask", "maskPath", "geometry", "geometryPath", "boundary", "parts", "count"}
_OTHER_KEYS = {"cutouts", "stalls", "costUsd", "metadata", "clickedComponent", "layer"}


@dataclass(frozen=True, slots=True)
class ModelInput:
    """All that a model is given. It never sees the gold.

    Attributes:
        case_id: The case's name.
        task: What is asked, such as `semantic_mask`.
        image: The aerial image, as (height, width, 3) of 8-bit RGB.
        click: The case's click as x, y in pixels, if it has one.
        meters_per_pixel: The ground size of a pixel, if it is known.
    """

    case_id: str
    task: str
    image: NDArray[np.uint8]
    click: tuple[float, float] | None
    meters_per_pixel: float | None


def run_model(
    manifest: CaseSource,
    model: Callable[[ModelInput], Any] | str,
    output: PathLike,
    *,
    track: str = "pure_segmentation",
    tasks: Collection[str] = (),
    allow_guide: bool = False,
    clicked_component: bool = False,
    conventions: Conventions = DEFAULT_CONVENTIONS,
    resume: bool = False,
    progress: Progress | None = None,
) -> int:
    """Call a model once per case and task, and save each line of the submission as it is made.

    An exception in the model fails only that line. Masks are saved in a folder beside `output`.

    Args:
        model: A callable, or its name as `module:callable`. It returns a mask, a shapely geometry,
            GeoJSON, a dict of a line's answer keys, or None if it found nothing.
        clicked_component: For `click_connected_polygon`, keep only a mask's part under the click.
        conventions: How to read the answers. They are recorded on every line.
        resume: Keep the lines that `output` already has, and ask only for the others.

    Returns:
        The number of lines that were added.
    """
    path = Path(output)
    if track not in [*Track]:
        raise InputError(f"the track must be one of {', '.join(Track)}, not {track}")
    if path.exists() and not resume:
        raise InputError(f"{path} already exists; pass --resume to go on with it")
    cases = limited_to(cases_of(manifest, allow_guide), tasks)
    if blind := [case.case_id for case in cases if case.tasks and case.image_path is None]:
        raise InputError(f"a model needs images, but these cases have none: {some_of(blind)}")
    call = _load(model) if isinstance(model, str) else model
    done = _answered(path) if path.exists() else set()
    waiting = [
        (case, task) for case in cases for task in case.tasks if (case.case_id, task) not in done
    ]
    failures, shown, image = [], None, np.empty(0, np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    for number, (case, task) in enumerate(waiting):
        if progress:
            progress(number, len(waiting))
        if case is not shown:
            shown, image = (
                case,
                np.asarray(read_image(Path(str(case.image_path)), case.width, case.height)),
            )
        given = ModelInput(case.case_id, task, image.copy(), case.click, case.meters_per_pixel)
        line = {
            "caseId": case.case_id,
            "task": task,
            "track": track,
            **msgspec.to_builtins(conventions),
        }
        answer = _ask(call, given)
        if "mask" in answer:
            line["maskPath"] = _saved(answer.pop("mask"), case, task, path)
            if clicked_component and task == Task.CLICK_CONNECTED_POLYGON and case.click:
                line["clickedComponent"] = True
        if "modelError" in answer:
            failures.append(f"{case.case_id} ({task}): {answer['modelError']}")
        with path.open("ab") as file:
            file.write(
                to_json(line | answer | {"formatVersion": FORMAT_VERSION}, indent=None).encode()
                + b"\n"
            )
    if failures:
        warn(
            f"the model failed on {len(failures):,} of {counted(len(waiting), 'call')}; "
            f"the first was {failures[0]}"
        )
    return len(waiting)


def _load(name: str) -> Callable[[ModelInput], Any]:
    module, _, attributes = name.rpartition(":")
    if not module or not attributes:
        raise InputError(f"--model takes module:callable, not {name!r}")
    if sys.path[:1] != [str(Path.cwd())]:
        sys.path.insert(0, str(Path.cwd()))
    try:
        found: Any = importlib.import_module(module)
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
    except (Exception, SystemExit) as error:  # the user's module may raise anything
        raise InputError(f"--model {name} cannot be loaded ({_described(error)})") from error
    if not callable(found):
        raise InputError(f"--model {name} is not callable")
    return found  # type: ignore[no-any-return]


def _answered(path: Path) -> set[tuple[str, str]]:
    """What a submission already answers. A half-written last line is removed from it."""
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: this is no submission that can be resumed")
    whole, newline, rest = path.read_bytes().rpartition(b"\n")
    try:
        parse_record(rest.decode("utf-8-sig", errors="replace"))
        whole, rest, mended = whole + newline + rest, b"", b"\n"
    except InputError:
        whole, mended = whole + newline, b""
    if not b'{"caseId"'.startswith(rest.strip()[:9]):
        raise InputError(f"{path}: its last line is not the start of a prediction")
    with atomic_path(path) as scratch:
        scratch.write_bytes(whole + mended)
        with located(f"{path} cannot be resumed"):
            lines = read_predictions(scratch) if whole.strip() else []
    return {(each.case_id, each.task) for each in lines}


def _ask(call: Callable[[ModelInput], Any], given: ModelInput) -> Record:
    """The answer's keys, or `modelError`, and the time that the call alone took."""
    start, seconds = time.perf_counter(), None
    try:
        result = call(given)
        seconds = time.perf_counter() - start
        answer = _answer_keys(result, given.task)
    except (Exception, SystemExit) as error:
        seconds = time.perf_counter() - start if seconds is None else seconds
        answer = {"modelError": _described(error)}
    return answer | {"latencyMs": round(1000 * seconds, 3), "latencySource": "measured"}


def _answer_keys(result: Any, task: str) -> Record:
    if result is None:
        return (
            {"count": 0, "stalls": []}
            if task == Task.STALL_COUNT
            else {"boundary": [], "cutouts": []}
        )
    if hasattr(result, "__geo_interface__") or (isinstance(result, dict) and "type" in result):
        result = {"geometry": result}
    elif hasattr(result, "__array__"):
        result = {"mask": result}
    if not isinstance(result, dict):
        raise InputError(
            f"expected an array, a geometry, a dict or None; got {type(result).__name__}"
        )
    known = {*_ANSWERS, *_OTHER_KEYS, *Conventions.__struct_encode_fields__}
    if result.keys() - known or not result.keys() & _ANSWERS:
        raise InputError(
            f"the dict has the keys {some_of(map(str, result), 8)}; it needs one of "
            f"{', '.join(sorted(_ANSWERS))}, and may hold only a line's answer keys"
        )
    keys = {
        key: plain(getattr(value, "__geo_interface__", value))
        for key, value in result.items()
        if key != "mask"
    }
    if (
        len(to_json(keys, indent=None).encode()) > MAX_RECORD_BYTES - 2**16
    ):  # also refuses what JSON cannot hold
        raise InputError(f"the answer is over the limit of {MAX_RECORD_BYTES >> 20} MiB")
    if "mask" in result:
        keys["mask"] = as_array(result["mask"])
        array_raster(lambda: keys["mask"])
    return keys


def _saved(mask: NDArray[Any], case: Case, task: str, output: Path) -> str:
    """Save a mask under a name that is safe and distinct on every file system."""
    digest = hashlib.sha256(f"{case.case_id}\n{task}".encode()).hexdigest()[:10]
    name = re.sub(r"[^\w-]", "_", f"{case.case_id[:60]}-{task[:30]}", flags=re.ASCII)
    file = output.with_name(f"{output.name}.masks") / f"{name}-{digest}.npy"
    with atomic_path(file) as scratch:
        np.save(scratch, mask, allow_pickle=False)
    return relative_to(output, file)


def _described(error: BaseException) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return text[:500].encode(errors="replace").decode()

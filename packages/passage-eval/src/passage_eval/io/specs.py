"""The YAML and JSON files that people write themselves: run specs and strata specs."""

import json
import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from evalcore.schemas import check_format_version
from evalcore.storage import write_json, write_text
from passage_eval.errors import InputError
from passage_eval.limits import MAX_SPEC_BYTES, MAX_SPEC_DEPTH, MAX_SPEC_VALUES
from passage_eval.records.spec import DOCUMENT_VERSION, RunSpec, SpecFile, SpecSource
from passage_eval.records.stored import list_or_text

_Record = TypeVar("_Record", bound=msgspec.Struct)

_STARTER = """\
# Paths are relative to this file.
format_version: 1

method_name: my-planner
family: classical
architecture: greedy
# Your planner, as module:attribute. For any other program, use `command: [./planner]` instead.
inference: passage_eval.baselines:GreedyToGoalPlanner
inference_kwargs: {}
seeds: [1234, 2026, 3407]  # null if the planner has no training seed

dataset_path: tasks  # the folder that `passage-eval build` wrote
resolution: 64
split: test
n_samples: null  # every scene of the split; a number takes the first ones
cost_model: elevation  # or another one that `build` stored, such as energy
route_kind: cells  # or polyline, if routes are lines in continuous coordinates
task_variant: obstacles  # or free

budget:
  wall_time_ms: 5000
measure_latency: true  # false runs each task only once
latency_warmup: 1  # passes over all the tasks
latency_repeats: 1
"""


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which YAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        _check_unique(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 1e-3 as text.
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+$"), list("-+0123456789")
)


def read_document(path: Path, kind: type[_Record]) -> _Record:
    """Read a YAML or JSON file into a record."""
    with path.open("rb") as file:
        data = file.read(MAX_SPEC_BYTES + 1)
    if len(data) > MAX_SPEC_BYTES:
        raise InputError(f"{path}: it is larger than the limit of {MAX_SPEC_BYTES:,} bytes")
    try:
        text = data.decode("utf-8-sig")
        values = _parse_json(text) if path.suffix.lower() == ".json" else _parse_yaml(text)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8 text; save it as UTF-8") from error
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}{error.problem}") from error
    except RecursionError as error:
        raise InputError(f"{path}: it nests deeper than the limit of {MAX_SPEC_DEPTH}") from error
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {error}") from error
    return convert_document(values, kind, str(path))


def convert_document(values: object, kind: type[_Record], source: str) -> _Record:
    """Check decoded values against a record's fields."""
    if not isinstance(values, dict) or not values:
        raise InputError(f"{source}: it is empty, or is not a mapping of keys to values")
    try:
        check_format_version("spec", values.get("format_version", 1), DOCUMENT_VERSION)
        _check_keys(values, kind.__struct_fields__)
        # Through JSON text, in which planners get their arguments and manifests keep them.
        plain = json.loads(
            json.dumps(values, default=list_or_text), parse_constant=_refuse_constant
        )
        msgspec.json.encode(plain)  # refuses half a character, which could not be saved
        _check_no_nul(plain)
        return msgspec.convert(plain, kind, strict=False, str_keys=True)
    except (ValueError, TypeError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"{source}: {error}") from error


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a finite number; write null for no value")


def _parse_json(text: str) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        _check_unique(key for key, _ in pairs)
        return dict(pairs)

    return json.loads(text, object_pairs_hook=unique)


def _parse_yaml(text: str) -> Any:
    _check_extent(text)
    return yaml.load(text, _Loader)


def _check_extent(text: str) -> None:
    """Measure the document as its aliases would expand it, without expanding them."""
    count = 0
    sizes: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, count_before = open_collections.pop()
            sizes[anchor] = count - count_before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if count > MAX_SPEC_VALUES:
            raise ValueError(f"it holds more than the limit of {MAX_SPEC_VALUES:,} values")
        if len(open_collections) > MAX_SPEC_DEPTH:
            raise ValueError(f"it nests deeper than the limit of {MAX_SPEC_DEPTH}")


def _check_unique(keys: Iterable[str]) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"the key {key!r} is given more than once")


def _check_keys(values: dict[Any, Any], known: tuple[str, ...]) -> None:
    for key in values:
        if key not in known:
            near = get_close_matches(str(key).lower(), known, n=1)
            hint = f"; did you mean {near[0]!r}?" if near else ""
            raise ValueError(f"unknown key {key!r}{hint}")


def write_starter_spec(path: Path) -> None:
    if path.is_file():
        raise InputError(f"{path}: it exists already; choose another name")
    if path.suffix.lower() == ".json":
        write_json(path, yaml.safe_load(_STARTER))
    else:
        write_text(path, _STARTER)


def load_spec(source: SpecSource) -> SpecFile:
    """Read a spec from a YAML or JSON file, or from a mapping with the same keys."""
    if isinstance(source, Mapping):
        loaded = SpecFile(convert_document(dict(source), RunSpec, "spec"), Path.cwd(), "spec")
    else:
        path = Path(source)
        loaded = SpecFile(read_document(path, RunSpec), path.absolute().parent, str(path))
    spec, data = loaded.spec, loaded.dataset_path
    # PASSAGE's own specs are relative to the working directory.
    from_here = SpecFile(spec, Path.cwd(), loaded.name, own_folder=loaded.folder)
    if data and not os.path.exists(data) and os.path.exists(str(from_here.dataset_path)):  # noqa: PTH110 (never raises)
        loaded = from_here
    if not (spec.dataset_path or spec.dataset_revision):
        raise InputError(
            f"{loaded.name}: it names no tasks; give dataset_path, or dataset_revision for the Hub"
        )
    return loaded


def _check_no_nul(values: dict[str, Any]) -> None:
    for key, value in values.items():
        if isinstance(value, str) and "\0" in value:
            raise ValueError(f"{key} holds a NUL character")

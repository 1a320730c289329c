"""The Parquet layout of a dataset: its folders, columns and metadata records."""

from collections.abc import Sequence
from typing import Any

import msgspec
import pyarrow as pa

from passage_eval.errors import InputError
from passage_eval.records import DEFAULT_WEIGHTS

FORMAT, FORMAT_VERSION = "passage-eval/scenes", 2
"""Version 2 adds a vehicle's rules, friction and other shapes. Without those it is version 1."""

PROVENANCE_KEY = b"passage_eval.provenance"

SPLITS = ("train", "calibration", "validation", "test")
VARIANTS = ("free", "obstacles")
RELEASED_MODELS = ("elevation", "energy", "slope_uphill")
SOLVERS = {model: f"astar_{model.removesuffix('_uphill')}" for model in DEFAULT_WEIGHTS}
"""The name under which each objective's references are stored."""


def canonical_split(name: str) -> str:
    """The split's own name: `val` is an alias of `validation`."""
    split = "validation" if name == "val" else name
    if split not in SPLITS:
        raise InputError(f"unknown split {name!r}; use one of {', '.join(SPLITS)}")
    return split


def split_folder(resolution: int, split: str) -> str:
    return f"{resolution}x{resolution}/{split}"


def sample_id(index: int) -> str:
    return f"{index:010d}"


def path_column(solver: str, variant: str) -> str:
    return f"path_{solver}_{variant}"


class Location(msgspec.Struct, frozen=True):
    lat: float | None = None
    lon: float | None = None


class SourceTiles(msgspec.Struct):
    """South-west corners of the 1° tiles under a scene; `source` is the main one."""

    source: Location | None = None
    used: list[Location] | None = None


class Origin(msgspec.Struct):
    source_windows: list[Location] | None = None


class Placement(msgspec.Struct, kw_only=True):
    """The part of a row's metadata from which its block is known."""

    cluster_id: str | int | None = None
    tile: SourceTiles | None = None
    provenance: Origin | None = None


class Calibration(msgspec.Struct):
    min: float
    max: float


class Marker(msgspec.Struct):
    i: int
    j: int


class Markers(msgspec.Struct):
    start_point: Marker
    end_point: Marker


class Crop(msgspec.Struct):
    center: Location | None = None


class Georeference(msgspec.Struct, frozen=True):
    """A scene's coordinate system as WKT, and rasterio's six numbers from its corner to that."""

    crs: str
    transform: tuple[float, float, float, float, float, float]


class Solver(msgspec.Struct):
    cost_model: str
    weight: float
    diagonal_movement: str = "always"
    graph_spec: dict[str, Any] | str | None = None


class StoredRoute(msgspec.Struct):
    status: str | None = None
    cost: float | None = None
    length: float | None = None
    expansions: int | None = None


class Metadata(Placement, kw_only=True):
    """A row's `metadata` column. Fields that are not named here are ignored."""

    index: int
    resolution: int
    split: str
    calibration: Calibration
    markers: Markers
    crop: Crop | None = None
    source_id: str | None = None
    georeference: Georeference | None = None
    shape: tuple[int, int] | None = None
    has_friction: bool | None = None
    solvers: dict[str, Solver | None] = {}
    paths: dict[str, dict[str, StoredRoute | None] | None] = {}


def _struct(**fields: pa.DataType) -> pa.DataType:
    return pa.struct(list(fields.items()))


def schema(models: Sequence[str], version: int) -> pa.Schema:
    """The columns of a dataset that stores the references of these cost models."""
    solvers = [SOLVERS[model] for model in models]

    def added(**fields: pa.DataType) -> dict[str, pa.DataType]:
        return fields if version > 1 else {}

    text, whole, real = pa.string(), pa.int64(), pa.float64()
    location, marker = _struct(lat=real, lon=real), _struct(i=whole, j=whole)
    graph = _struct(
        connectivity=whole,
        diagonal_policy=text,
        pixel_size_m=real,
        obstacle_policy=text,
        coordinate_order=text,
        cost_model=text,
        cost_weight=real,
        rtol=real,
        atol=real,
        **added(max_slope_degrees=real),
    )
    solver = _struct(cost_model=text, weight=real, diagonal_movement=text, graph_spec=graph)
    route = _struct(status=text, cost=real, length=whole, expansions=whole)
    metadata = _struct(
        index=whole,
        resolution=whole,
        split=text,
        cluster_id=text,
        source_id=text,
        calibration=_struct(min=real, max=real),
        markers=_struct(start_point=marker, end_point=marker),
        tile=_struct(source=location, used=pa.list_(location)),
        provenance=_struct(source_windows=pa.list_(location)),
        crop=_struct(center=location),
        solvers=_struct(**dict.fromkeys(solvers, solver)),
        paths=_struct(**dict.fromkeys(solvers, _struct(free=route, obstacles=route))),
        georeference=_struct(crs=text, transform=pa.list_(real)),
        **added(shape=pa.list_(whole), has_friction=pa.bool_()),
    )
    routes = [
        (path_column(solver, variant), pa.list_(pa.list_(pa.int32())))
        for solver in solvers
        for variant in VARIANTS
    ]
    columns = [("id", text), ("tensor", pa.binary()), ("metadata", metadata)]
    return pa.schema(
        [*columns, ("metadata_json", text), *routes, *added(friction=pa.binary()).items()]
    )

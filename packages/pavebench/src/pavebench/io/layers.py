"""Vector layers: reading them, picking their features by class, and placing those on an image."""

import warnings
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from pavebench.errors import WARNING_FILTERS, InputError, some_of
from pavebench.geometry.grid import Georeference, crs_name
from pavebench.geometry.polygons import PolygonRings, mapped, parts_of, polygonal, vertices
from pavebench.geometry.validity import Assembled, assemble, unbridged
from pavebench.io.shapes import Feature, Layer, read_geojson
from pavebench.io.text import parse_record, read_text
from pavebench.limits import MAX_COORDINATE, MAX_FILE_BYTES, MAX_LAYER_FEATURES, MAX_LAYER_VERTICES
from pavebench.records.settings import class_text

# GDAL picks a driver by content, and some drivers open remote files, so the content is checked.
_SIGNATURES = {
    ".gpkg": ("GeoPackage", b"SQLite format 3\0"),
    ".shp": ("Shapefile", b"\0\0\x27\x0a"),
    ".kml": ("KML file", b"<kml"),
}
LAYER_SUFFIXES = tuple(_SIGNATURES)
_IDENTIFIERS = ("id", "fid", "objectid")
_KML_DISPLAY = ("altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon")


class Picked(NamedTuple):
    """Features by what they mean.

    Attributes:
        field: The attribute by which pavement was picked. If it is None, all features are pavement.
        mixed: If no class was picked, the values of each class attribute that has several.
    """

    pavement: list[Feature]
    ignored: list[Feature]
    field: str | None
    mixed: dict[str, list[str]]

    @property
    def mixture(self) -> str:
        return "; ".join(f"`{name}` ({some_of(each, 8)})" for name, each in self.mixed.items())


def read_layer(path: Path, name: str | None = None) -> Layer:
    """A GeoPackage, Shapefile, KML or GeoJSON file. Errors leave the path out."""
    if path.suffix.lower() in _SIGNATURES:
        return _read_with_gdal(path, name)
    return read_geojson(parse_record(read_text(path, MAX_FILE_BYTES)), MAX_LAYER_VERTICES)


def pick(
    features: Sequence[Feature],
    class_ids: Collection[str],
    field: str | None,
    ignore_ids: Collection[str] = (),
) -> Picked:
    """Sort features by their class. Features of other classes are left out, not subtracted."""
    names = dict.fromkeys(name for each in features for name in each.attributes)
    if field and names and field not in names:
        raise InputError(f"it has no attribute `{field}`; it has {some_of(names, 20)}")
    columns = {name: [each.attributes.get(name) for each in features] for name in names}
    texts = {
        name: ["" if value is None else class_text(value) for value in values]
        for name, values in columns.items()
        if (name == field if field else _holds_classes(name, values))
    }
    used, paved = _holders(texts, class_ids)
    used = field if field in texts and class_ids else used
    _, hidden = _holders({used: texts[used]} if used else texts, ignore_ids)
    kept = [n for n in range(len(features)) if n not in hidden and (n in paved or not used)]
    values = {} if used else {name: {each[n] for n in kept} for name, each in texts.items()}
    return Picked(
        [features[n] for n in kept],
        [features[n] for n in sorted(hidden)],
        used,
        {name: [v or "blank" for v in each] for name, each in values.items() if len(each) > 1},
    )


def picked_loosely(
    features: Sequence[Feature], class_ids: Collection[str], field: str | None
) -> tuple[list[Feature], list[str]]:
    """The pavement of a prediction or outline, with a warning where classes may be merged."""
    picked = pick(features, class_ids, field)
    if picked.mixed:
        return picked.pavement, [
            f"the features differ in {picked.mixture}, but all were taken as pavement; "
            "pick a class with --class-id"
        ]
    if class_ids and not picked.field and any(each.attributes for each in features):
        return picked.pavement, [
            f"no attribute holds the class id {', '.join(class_ids)}, so all features were taken "
            "as pavement; name the attribute with --class-field"
        ]
    return picked.pavement, []


class FeatureIndex:
    """Features in a CRS, from which those near an image are brought into its pixels."""

    def __init__(self, features: Sequence[Feature], crs: str, *, bridged: bool) -> None:
        self._features, self._crs = [each for each in features if each.parts], crs
        self._bridged = bridged
        self._boxes = np.array([_box(each.parts) for each in self._features]).reshape(-1, 2, 2)

    def reaches(self, place: Georeference) -> bool:
        """Whether the box round all features meets the image."""
        whole = [
            self._boxes[:, 0].min(0, initial=np.inf),
            self._boxes[:, 1].max(0, initial=-np.inf),
        ]
        return bool(self._meeting(np.array([whole]), place).any())

    def on(self, place: Georeference) -> Iterator[tuple[Feature, Assembled]]:
        image = shapely.box(0, 0, place.width, place.height)
        for number in np.flatnonzero(self._meeting(self._boxes, place)):
            feature = self._features[number]
            parts = feature.parts
            if (np.abs(vertices(parts)) <= MAX_COORDINATE).all():
                parts = mapped(parts, lambda points: place.to_pixels(points, self._crs))
            assembled = assemble(unbridged(parts) if self._bridged else parts)
            region = assembled.region
            if not (region and region.area) or (region.shape & image).area > 1e-6:
                yield feature, assembled

    def _meeting(self, boxes: Any, place: Georeference) -> Any:
        border = place.border(self._crs)
        return ((boxes[:, 1] >= border.min(axis=0)) & (boxes[:, 0] <= border.max(axis=0))).all(1)


def _box(parts: Sequence[PolygonRings]) -> list[Any]:
    points = vertices(parts)
    known = points[np.isfinite(points).all(axis=1)]
    return [known.min(axis=0), known.max(axis=0)] if len(known) else [[-np.inf] * 2, [np.inf] * 2]


def _holds_classes(name: str, values: Sequence[Any]) -> bool:
    return name.lower() not in _IDENTIFIERS and all(
        value is None
        or isinstance(value, str | int)
        or (isinstance(value, float) and value.is_integer())
        for value in values
    )


def _holders(texts: dict[str, list[str]], ids: Collection[str]) -> tuple[str | None, set[int]]:
    """The attribute that holds any of the ids, and the features that it picks."""
    picks = {
        name: found
        for name, values in texts.items()
        if (found := {n for n, value in enumerate(values) if value in ids})
    }
    if len({frozenset(each) for each in picks.values()}) > 1:
        raise InputError(
            f"the attributes {some_of(picks, 8)} all hold {' or '.join(ids)}, but on different "
            "features; choose one with --class-field"
        )
    return next(iter(picks.items()), (None, set()))


def _read_with_gdal(path: Path, name: str | None) -> Layer:
    import pyogrio

    kind = _checked_kind(path)
    try:
        with WARNING_FILTERS, warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            layers = [layer for layer, geometry in pyogrio.list_layers(path.resolve()) if geometry]
            if name not in layers and (name is not None or len(layers) != 1):
                raise InputError(f"choose one of its layers with --layer: {some_of(layers, 20)}")
            about, _, geometries, columns = pyogrio.raw.read(
                path.resolve(),
                layer=name or layers[0],
                force_2d=True,
                max_features=MAX_LAYER_FEATURES + 1,
            )
            shapes = shapely.from_wkb(geometries, on_invalid="fix")
    except InputError:
        raise
    except Exception as error:  # GDAL documents no closed list
        cause = type(error).__name__
        raise InputError(
            f"the {kind} cannot be read; is it damaged, or is a part missing? ({cause})"
        ) from error
    if (
        len(shapes) > MAX_LAYER_FEATURES
        or shapely.get_num_coordinates(shapes).sum() > MAX_LAYER_VERTICES
    ):
        raise InputError(
            f"it is over the limit of {MAX_LAYER_FEATURES:,} features "
            f"or {MAX_LAYER_VERTICES:,} vertices"
        )
    if kind == "Shapefile" and not any(
        path.with_suffix(each).exists() for each in (".dbf", ".DBF")
    ):
        raise InputError("its .dbf file is missing, so the classes of its features are unknown")
    fields = {
        field: [None if value != value else value for value in column.tolist()]  # NaN means null
        for field, column in zip(about["fields"], columns, strict=True)
        if not (kind == "KML file" and field in _KML_DISPLAY)
    }
    features = [
        _feature(n, shape, {field: values[n] for field, values in fields.items()})
        for n, shape in enumerate(shapes)
    ]
    return Layer(features, about["crs"] and crs_name(about["crs"]))


def _checked_kind(path: Path) -> str:
    kind, signature = _SIGNATURES[path.suffix.lower()]
    if not path.is_file():
        raise InputError("no such file")
    with path.open("rb") as file:
        head = file.read(4096)
    if kind == "KML file" and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
    tags = [tag for tag in head.split(b"<")[1:] if not tag.startswith((b"?", b"!"))]
    start = b"<" + tags[0] if tags and kind == "KML file" else head
    if not start.startswith(signature) or b"<OGR" in head:
        raise InputError(f"it is named like a {kind}, but is not one; is it damaged or cut off?")
    return kind


def _feature(number: int, shape: Any, attributes: dict[str, Any]) -> Feature:
    if shape is None:
        return Feature(number, [], attributes)
    if isinstance(shape, shapely.Polygon | shapely.MultiPolygon):
        return Feature(number, parts_of(shape), attributes)
    parts = parts_of(polygonal(shape))
    return Feature(number, parts, attributes, None if parts else shape.geom_type)

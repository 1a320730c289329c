"""The three kinds of labels that `import` reads: masks, vector layers and COCO JSON."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from pavebench.authoring.submissions import files_by_stem
from pavebench.errors import InputError, located, some_of
from pavebench.geometry.arrays import Window
from pavebench.geometry.grid import WGS84, Grid, crs_name
from pavebench.geometry.polygons import merged
from pavebench.geometry.validity import Assembled, assemble, unbridged
from pavebench.io.coco import read_coco, read_segmentation
from pavebench.io.layers import LAYER_SUFFIXES, FeatureIndex, pick, read_layer
from pavebench.io.mask_values import grey_values, pavement_rule
from pavebench.io.masks import flags_on, paved
from pavebench.io.rasters import MASK_SUFFIXES, no_data, open_raster
from pavebench.io.shapes import Feature, Layer, read_geojson
from pavebench.io.text import Record, parse_record, read_text
from pavebench.limits import MAX_FILE_BYTES, MAX_LAYER_VERTICES
from pavebench.records.settings import class_text


class Choice(NamedTuple):
    """What the user declared about the labels."""

    class_ids: Sequence[str]
    ignore_ids: Sequence[str]
    class_field: str | None
    all_features: bool
    threshold: float | None
    layer: str | None
    crs: str | None


@dataclass
class Tally:
    """What became of the labels. Each warning and reason lists the things that it concerns."""

    labels: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    skipped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    warnings: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    found: set[str] = field(default_factory=set)


class ImageLabels(NamedTuple):
    """One image's labels.

    Attributes:
        within: The pavement and the ignored ground in a window, counted from its corner.
        features: Each numbered feature of pavement, in the image's pixels.
    """

    within: Callable[[Window], tuple[BaseGeometry, BaseGeometry]]
    features: Callable[[], Iterable[tuple[int, BaseGeometry]]]


class Labels(Protocol):
    kind: str

    def of(self, image: Path, grid: Grid) -> AbstractContextManager[ImageLabels]: ...

    def has(self, image: Path) -> bool: ...

    def finish(self) -> None:
        """Tally the labels that served no image."""


def open_labels(path: Path, images: Sequence[Path], choice: Choice, tally: Tally) -> Labels:
    if path.is_dir():
        return _Masks(files_by_stem(path, MASK_SUFFIXES, "mask"), choice, tally)
    if path.suffix.lower() in MASK_SUFFIXES:
        return _Masks({(images[0] if len(images) == 1 else path).stem: path}, choice, tally)
    with located(path):
        if path.suffix.lower() in LAYER_SUFFIXES:
            return VectorLabels(path, read_layer(path, choice.layer), choice, tally)
        record = parse_record(read_text(path, MAX_FILE_BYTES))
        if "annotations" in record and "images" in record:
            return _CocoLabels(path, record, images, choice, tally)
        if "type" not in record:
            raise InputError(
                "it is neither GeoJSON nor COCO JSON; export the labels as one of those"
            )
        return VectorLabels(path, read_geojson(record, MAX_LAYER_VERTICES), choice, tally)


class _Masks:
    kind = "mask"

    def __init__(self, files: dict[str, Path], choice: Choice, tally: Tally) -> None:
        self._files, self._unused, self._choice, self._tally = files, dict(files), choice, tally

    def has(self, image: Path) -> bool:
        return image.stem in self._files

    def finish(self) -> None:
        self._tally.skipped["masks without an image"] += [
            each.name for each in self._unused.values()
        ]

    @contextmanager
    def of(self, image: Path, grid: Grid) -> Iterator[ImageLabels]:
        path, choice, tally = self._unused.pop(image.stem), self._choice, self._tally
        if path.resolve() == image.resolve():
            raise InputError("it would be its own mask; keep images and masks in two folders")
        with located(path), open_raster(path, {0, *grey_values(choice.class_ids)}) as raster:
            if raster.picture_format == "JPEG" and (choice.class_ids or choice.ignore_ids):
                raise InputError(
                    "a JPEG mask has no exact classes; save it as PNG, or use --threshold"
                )
            placed = raster.grid.georeference and grid.georeference
            if not placed and raster.grid[:2] != grid[:2]:
                sizes = (f"{each.width}x{each.height}" for each in (raster.grid, grid))
                raise InputError(
                    "the mask is {} and the image {}; they must be alike".format(*sizes)
                )
            if choice.ignore_ids:
                void = pavement_rule(raster, choice.ignore_ids, None)
                tally.found |= {*choice.ignore_ids} - {*void.absent}
                raster = raster.hiding(void.is_pavement)
            rule = pavement_rule(raster, choice.class_ids, choice.threshold)
            tally.found |= {*choice.class_ids} - {*rule.absent}
            for warning in filter(None, (rule.warning, raster.warning)):
                tally.warnings[warning].append(path.name)
            is_complete = not placed and not np.ma.isMaskedArray(raster.read((0, 0, 1, 1)))

            def within(window: Window) -> tuple[BaseGeometry, BaseGeometry]:
                part, target = raster if placed else raster.cropped(window), grid.cropped(window)
                pavement = flags_on(part, target, lambda pixels: paved(pixels, rule)).shape()
                if is_complete:
                    return pavement, shapely.MultiPolygon()
                known = flags_on(part, target, lambda pixels: ~no_data(pixels))
                return pavement, known.inverted().shape()

            yield ImageLabels(within, lambda: enumerate(shapely.get_parts(within(grid.window)[0])))


class VectorLabels:
    kind = "vector_layer"

    def __init__(self, path: Path, layer: Layer, choice: Choice, tally: Tally) -> None:
        picked = pick(layer.features, choice.class_ids, choice.class_field, choice.ignore_ids)
        _refuse_mixture(picked.mixture, choice)
        self._path, self._tally = path, tally
        self._crs = crs_name(choice.crs or layer.crs or WGS84)
        self._pavement, self._ignored = (
            FeatureIndex(each, self._crs, bridged=True)
            for each in (picked.pavement, picked.ignored)
        )
        self._whole = FeatureIndex(layer.features, self._crs, bridged=True)
        self._unplaced = {each.number for each in picked.pavement if each.parts}
        self._is_reached = False
        roles = {each.number: "pavement" for each in picked.pavement}
        roles |= {each.number: "ignored" for each in picked.ignored}
        for each in layer.features:
            role, value = (
                roles.get(each.number, "left out"),
                each.attributes.get(picked.field or ""),
            )
            tally.labels[role]["no class" if value is None else class_text(value)] += 1
            if role != "left out" and not each.parts:
                tally.skipped["features that hold no polygon"].append(str(each.number))
        if picked.field:
            tally.found |= {*tally.labels["pavement"]}
        values = (each.attributes.values() for each in picked.ignored)
        tally.found |= {class_text(value) for each in values for value in each} & {
            *choice.ignore_ids
        }
        if absent := [each for each in choice.class_ids if each not in tally.found]:
            present = _classes(layer.features, picked.field)
            raise InputError(f"no feature has the class {', '.join(absent)}; {present}")

    def has(self, image: Path) -> bool:
        return True

    def finish(self) -> None:
        if not self._is_reached:
            raise InputError(
                f"{self._path}: as {self._crs[:60]} it lies on none of the images; if that is not "
                "its CRS, declare --outline-crs"
            )
        self._tally.skipped["features of pavement outside all images"] += map(
            str, sorted(self._unplaced)
        )

    @contextmanager
    def of(self, image: Path, grid: Grid) -> Iterator[ImageLabels]:
        place = grid.georeference
        if place is None:
            raise InputError(
                f"it has no place on a map, so {self._path.name} cannot be laid over it; "
                "use a georeferenced image, or a world file with --image-crs"
            )
        with located(self._path):
            self._is_reached |= self._whole.reaches(place)
            pavement, ignored = (
                [
                    (each.number, _usable(each.number, shape, self._tally))
                    for each, shape in index.on(place)
                ]
                for index in (self._pavement, self._ignored)
            )
        self._unplaced -= {number for number, _ in pavement}
        yield _from_shapes(pavement, ignored, tidy=True)


class _CocoLabels:
    kind = "coco"

    def __init__(
        self, path: Path, record: Record, images: Sequence[Path], choice: Choice, tally: Tally
    ) -> None:
        self._path, self._coco, self._tally = path, read_coco(record), tally
        coco, self._unused = self._coco, dict(self._coco.entries)
        # An image that was converted after it was labelled still pairs, if its stem is unique.
        stems = Counter(Path(name).stem for name in coco.entries)
        by_stem = {Path(name).stem: name for name in coco.entries if stems[Path(name).stem] == 1}
        self._names = {e: e.name if e.name in coco.entries else by_stem.get(e.stem) for e in images}
        used = {str(each.category_id) for found in coco.annotations.values() for _, each in found}
        paving, hiding = coco.category_ids(choice.class_ids), coco.category_ids(choice.ignore_ids)
        tally.found |= {
            text for each in (paving, hiding) for key, text in each.items() if key in used
        }
        kept = (paving.keys() if choice.class_ids else used) - hiding.keys()
        names = some_of((coco.categories[key] for key in used), 20)
        if absent := [
            each for each in choice.class_ids if not coco.category_ids([each]).keys() & used
        ]:
            raise InputError(
                f"no annotation has the category {', '.join(absent)}; they have {names}"
            )
        tally.found |= {*choice.class_ids}
        if not choice.class_ids and len(kept) > 1:
            _refuse_mixture(f"their category ({names})", choice)
        self._roles = dict.fromkeys(kept, "pavement") | dict.fromkeys(hiding, "ignored")

    def has(self, image: Path) -> bool:
        return self._names[image] is not None

    def finish(self) -> None:
        self._tally.skipped["COCO entries without an image"] += self._unused

    @contextmanager
    def of(self, image: Path, grid: Grid) -> Iterator[ImageLabels]:
        entry, tally = self._unused.pop(str(self._names[image])), self._tally
        if (entry.width or grid.width, entry.height or grid.height) != grid[:2]:
            raise InputError(
                f"it is {grid.width}x{grid.height}, but {self._path.name} says "
                f"{entry.width}x{entry.height}; was it resized, or turned by its EXIF tag?"
            )
        shapes: dict[str, list[tuple[int, BaseGeometry]]] = {"pavement": [], "ignored": []}
        for number, each in self._coco.annotations.get(str(entry.id), ()):
            role = self._roles.get(str(each.category_id), "left out")
            tally.labels[role][self._coco.categories[str(each.category_id)]] += 1
            if role in shapes and not each.segmentation:
                tally.skipped["annotations that have no segmentation"].append(str(number))
            elif role in shapes:
                with located(f"{self._path}: annotations[{number}]"):
                    parts = unbridged(read_segmentation(each.segmentation, *grid[:2]))
                    shape = _usable(number, assemble(parts), tally) if parts else shapely.Polygon()
                shapes[role].append((number, shape))
        yield _from_shapes(shapes["pavement"], shapes["ignored"], tidy=False)


def _from_shapes(
    pavement: Sequence[tuple[int, BaseGeometry]],
    ignored: Sequence[tuple[int, BaseGeometry]],
    tidy: bool,
) -> ImageLabels:
    trees = [shapely.STRtree([shape for _, shape in each]) for each in (pavement, ignored)]

    def within(window: Window) -> tuple[BaseGeometry, BaseGeometry]:
        near = (tree.geometries[np.sort(tree.query(shapely.box(*window)))] for tree in trees)
        paving, hiding = (merged([*each], window, tidy=tidy) for each in near)
        return paving, hiding

    return ImageLabels(within, lambda: pavement)


def _usable(number: int, assembled: Assembled, tally: Tally) -> BaseGeometry:
    region, fault = assembled
    if region is None:
        raise InputError(f"feature {number} is invalid ({fault}) and cannot be repaired")
    if fault:
        tally.warnings[f"these features are invalid ({fault}), and were repaired"].append(
            str(number)
        )
    return region.shape


def _refuse_mixture(mixture: str, choice: Choice) -> None:
    if mixture and not choice.all_features and not choice.class_ids:
        raise InputError(
            f"the features differ in {mixture}. Pick the pavement with --class-id, or pass "
            "--all-features if all of them are pavement"
        )


def _classes(features: Sequence[Feature], name: str | None) -> str:
    """The values that the user could have meant."""
    if name:
        values = (class_text(each.attributes.get(name)) for each in features)
        return f"`{name}` holds {some_of(values, 20)}"
    mixture = pick(features, (), None).mixture
    return f"they differ in {mixture}" if mixture else "no attribute tells them apart"

"""COCO JSON: each image's annotations, as polygons or as run-length masks."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import PureWindowsPath
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from pavebench.errors import InputError, some_of
from pavebench.geometry.polygons import PolygonRings, parts_of
from pavebench.geometry.runs import Runs
from pavebench.io.rasters import check_size
from pavebench.io.text import Record, convert, without_nulls
from pavebench.limits import MAX_LAYER_FEATURES, MAX_VERTICES
from pavebench.records.settings import class_text


class Entry(msgspec.Struct):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None


class Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    id: Any = None
    segmentation: Any = None


class _Category(msgspec.Struct):
    id: int | str
    name: str | int


class _Document(msgspec.Struct):
    images: list[Entry]
    annotations: Annotated[list[Annotation], msgspec.Meta(max_length=MAX_LAYER_FEATURES)]
    categories: list[_Category] = []


class _Rle(msgspec.Struct):
    size: tuple[int, int]
    counts: str | list[int]


class Coco(NamedTuple):
    """Entries by the last part of their file's name, annotations by entry id, names by class id."""

    entries: dict[str, Entry]
    annotations: dict[str, list[tuple[int, Annotation]]]
    categories: dict[str, str]

    def category_ids(self, declared: Collection[str]) -> dict[str, str]:
        """The categories that are named by name or id, each with the text that named it."""
        found: dict[str, str] = {}
        for text in declared:
            named = [key for key, name in self.categories.items() if name == text]
            if named and text in self.categories and text not in named:
                raise InputError(f"{text} is one category's name and another's id; rename one")
            found |= dict.fromkeys(named or {text} & self.categories.keys(), text)
        return found


def read_coco(record: Record) -> Coco:
    document = convert(without_nulls(record), _Document)
    entries = {PureWindowsPath(each.file_name).name: each for each in document.images}
    ids = {str(each.id) for each in document.images}
    if min(len(entries), len(ids)) < len(document.images):
        raise InputError("two of its images have the same id, or the same name without folders")
    categories = {str(each.id): class_text(each.name) for each in document.categories}
    annotations = defaultdict(list)
    for number, each in enumerate(document.annotations):
        annotations[str(each.image_id)].append((number, each))
        categories.setdefault(str(each.category_id), str(each.category_id))
    if unknown := annotations.keys() - ids:
        raise InputError(f"annotations name image ids that it does not list: {some_of(unknown)}")
    return Coco(entries, annotations, categories)


def read_segmentation(value: Any, width: int, height: int) -> list[PolygonRings]:
    """The parts of one annotation, in pixels."""
    if isinstance(value, dict):
        return parts_of(_decoded(convert(value, _Rle, "segmentation"), width, height).shape())
    flat = convert(value, list[list[float]], "segmentation")
    if any(len(each) % 2 for each in flat) or sum(map(len, flat)) > 2 * MAX_VERTICES:
        raise InputError(f"a polygon must be up to {MAX_VERTICES:,} pairs of x and y")
    return [PolygonRings(np.array(each, np.float64).reshape(-1, 2)) for each in flat if each]


def run_lengths(text: str) -> list[int]:
    """Decode the string form: five bits per character, and differences from two runs earlier.

    >>> run_lengths("5220003")
    [5, 2, 2, 2, 2, 2, 5]
    """
    runs: list[int] = []
    number = bits = 0
    for code in (ord(character) - 48 for character in text):
        if not 0 <= code < 64 or bits > 60:
            raise InputError("the RLE string is damaged")
        number, bits = number | (code & 31) << bits, bits + 5
        if not code & 32:
            number -= 1 << bits if code & 16 else 0
            runs.append(number + (runs[-2] if len(runs) > 2 else 0))
            number = bits = 0
    if bits:
        raise InputError("the RLE string is cut off")
    return runs


def _decoded(rle: _Rle, width: int, height: int) -> Runs:
    if rle.size != (height, width):
        raise InputError(
            f"the RLE's size is {list(rle.size)}, but the image's is {[height, width]}"
        )
    check_size(width, height)
    runs = run_lengths(rle.counts) if isinstance(rle.counts, str) else rle.counts
    if min(runs, default=0) < 0 or sum(runs) != width * height:
        raise InputError("the RLE's runs do not add up to the size of the image")
    down_the_columns = np.repeat(np.arange(len(runs)) % 2 == 1, runs)
    return Runs.from_array(down_the_columns.reshape(width, height).T)

"""A file of routes made elsewhere: JSON lines, or GeoJSON."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Self

import msgspec

from evalcore.schemas import check_format_version
from passage_eval.errors import InputError
from passage_eval.io.layers import is_geojson, read_geojson
from passage_eval.limits import MAX_LINE_BYTES, MAX_LINE_VALUES, MAX_ROUTE_CELLS
from passage_eval.records.grids import is_amount
from passage_eval.records.spec import Seed

_FORMAT_VERSION = 1
_ID_DIGITS = 10
_SHAPE = 'each line must be one object, like {"sample_id": "0000000000", "path": [[3, 4], [4, 5]]}'


class RouteLine(msgspec.Struct, frozen=True, kw_only=True):
    """One task's route. Other keys are ignored."""

    sample_id: str | int
    path: list[tuple[float, float]] | None
    seed: Seed | None = None
    status: str | None = None
    reason: str | None = None
    stage: str | None = None
    work: Any = None
    expansions: Any = None
    format_version: Any = _FORMAT_VERSION

    def __post_init__(self) -> None:
        check_format_version("routes", self.format_version, _FORMAT_VERSION)
        if len(self.path or ()) > MAX_ROUTE_CELLS:
            raise ValueError(f"the route is longer than the limit of {MAX_ROUTE_CELLS:,} cells")

    @property
    def counters(self) -> dict[str, float]:
        """The expansions, if they are given as a count. Version 1.0 ignored both keys."""
        count = self.work.get("expansions") if isinstance(self.work, dict) else self.expansions
        return {"expansions": float(count or 0)} if is_amount(count) else {}


class RoutesFile:
    """Routes by seed and sample, read one at a time so that any number fits in memory.

    A GeoJSON file is read whole. Its paths are x, y in `crs`, and None is longitude and latitude.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_map = is_geojson(path) and _holds_geojson(path)
        self.crs: str | None = None
        self._features: list[RouteLine] = []
        self._places: dict[int | None, dict[str, tuple[int, int]]] = {}
        self._file = path.open("rb")
        try:
            self._index()
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    @property
    def seeds(self) -> tuple[int, ...]:
        """The seeds that the lines name; none if the planner has no training seed."""
        return tuple(sorted(seed for seed in self._places if seed is not None))

    def sample_ids(self, seed: int | None) -> set[str]:
        return set(self._places[seed])

    def find(self, seed: int | None, sample_id: str) -> tuple[str, RouteLine] | None:
        """A task's route, with its place in the file."""
        if (place := self._places[seed].get(canonical_id(sample_id))) is None:
            return None
        number, offset = place
        if self.is_map:
            return self._name(number), self._features[number]
        self._file.seek(offset)
        return self._name(number), self._decode(number, self._file.readline())

    def _name(self, number: int) -> str:
        return f"{'feature' if self.is_map else 'line'} {number}"

    def _routes(self) -> Iterator[tuple[int, int, RouteLine]]:
        if not self.is_map:
            for number, offset, text in _numbered_lines(self._file):
                yield number, offset, self._decode(number, text)
            return
        features, self.crs = read_geojson(self.path)
        for number, (shapes, properties) in enumerate(features):
            try:
                if [shape.kind for shape in shapes] not in ([], ["LineString"]):
                    raise ValueError("it is not one LineString")
                path = shapes[0].parts[0].tolist() if shapes else None
                self._features.append(
                    msgspec.convert(properties | {"path": path}, RouteLine, strict=False)
                )
            except (ValueError, msgspec.ValidationError) as error:
                raise InputError(f"{self.path}: feature {number}: {error}") from error
            yield number, 0, self._features[-1]

    def _index(self) -> None:
        for number, offset, line in self._routes():
            places, key = self._places.setdefault(line.seed, {}), canonical_id(line.sample_id)
            if key in places:
                raise InputError(
                    f"{self.path}: {self._name(number)}: sample {key} already has a route, "
                    f"on {self._name(places[key][0])}"
                )
            if None in self._places and len(self._places) > 1:
                raise InputError(
                    f"{self.path}: {self._name(number)}: give every line a seed, or none"
                )
            places[key] = number, offset
        if not self._places:
            raise InputError(f"{self.path}: it holds no route; {_SHAPE}")

    def _decode(self, number: int, text: bytes) -> RouteLine:
        place = f"{self.path}: line {number}"
        if len(text) > MAX_LINE_BYTES:
            raise InputError(f"{place}: it is longer than the limit of {MAX_LINE_BYTES:,} bytes")
        if text.count(b",") > MAX_LINE_VALUES:
            raise InputError(f"{place}: it holds more than the limit of {MAX_LINE_VALUES:,} values")
        try:
            return msgspec.json.decode(text.decode("utf-8-sig"), type=RouteLine)
        except UnicodeDecodeError as error:
            raise InputError(f"{place}: it is not UTF-8 text; save it as UTF-8") from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{place}: {error}; {_SHAPE}") from error


def _holds_geojson(path: Path) -> bool:
    """JSON lines may be saved as .json too. Each of those begins with a whole route."""
    with path.open("rb") as file:
        first = next((text for _, _, text in _numbered_lines(file)), b"")
    return b'"path"' not in first or b'"Feature' in first


def canonical_id(sample_id: str | int) -> str:
    """Ids are numbers padded with zeros, which many tools drop.

    >>> canonical_id(12) == canonical_id("12") == canonical_id("0000000012")
    True
    """
    text = str(sample_id).strip()
    return text.zfill(_ID_DIGITS) if text.isdecimal() else text


def _numbered_lines(file: IO[bytes]) -> Iterator[tuple[int, int, bytes]]:
    offset = 0
    for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
        if text.removeprefix(codecs.BOM_UTF8).strip():
            yield number, offset, text
        offset += len(text)

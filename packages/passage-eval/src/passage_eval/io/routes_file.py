"""A file of routes made elsewhere: one JSON object a line."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Self

import msgspec

from evalcore.schemas import check_format_version
from passage_eval.errors import InputError
from passage_eval.limits import MAX_LINE_BYTES, MAX_LINE_VALUES, MAX_ROUTE_CELLS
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
    format_version: Any = _FORMAT_VERSION

    def __post_init__(self) -> None:
        check_format_version("routes", self.format_version, _FORMAT_VERSION)
        if len(self.path or ()) > MAX_ROUTE_CELLS:
            raise ValueError(f"the route is longer than the limit of {MAX_ROUTE_CELLS:,} cells")


class RoutesFile:
    """Routes by seed and sample, read one at a time so that any number fits in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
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

    def find(self, seed: int | None, sample_id: str) -> tuple[int, RouteLine] | None:
        """A task's route, with the number of its line."""
        if (place := self._places[seed].get(canonical_id(sample_id))) is None:
            return None
        number, offset = place
        self._file.seek(offset)
        return number, self._decode(number, self._file.readline())

    def _index(self) -> None:
        for number, offset, text in _numbered_lines(self._file):
            line = self._decode(number, text)
            places, key = self._places.setdefault(line.seed, {}), canonical_id(line.sample_id)
            if key in places:
                raise InputError(
                    f"{self.path}: line {number}: sample {key} already has a route, "
                    f"on line {places[key][0]}"
                )
            if None in self._places and len(self._places) > 1:
                raise InputError(f"{self.path}: line {number}: give every line a seed, or none")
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

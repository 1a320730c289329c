"""From a source's entries to `Scenes` whose points are all finite."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw

from sospa_eval import limits
from sospa_eval._arrays import Floats, Ints, offsets_of, spans
from sospa_eval.errors import InputError
from sospa_eval.io.files import decode_json
from sospa_eval.io.sources import Entry, Source
from sospa_eval.io.values import FlatLines, as_list, flatten, too_many_points
from sospa_eval.records.scenes import Scenes

NO_LINES = Entry([], [], [])
_DECODERS: dict[int, msgspec.json.Decoder[Any]] = {
    2: msgspec.json.Decoder(list[list[tuple[float, float]]]),
    3: msgspec.json.Decoder(list[list[tuple[float, float, float]]]),
}
_MOST_COMMAS = 3 * limits.MAX_POINTS_PER_SCENE


def read_geometry(source: Source, tokens: Sequence[str]) -> tuple[Scenes, Ints]:
    """The scenes' lines, unlabelled and unscored, and each line's number of coordinates."""
    entries = [source.entries.get(token, NO_LINES) for token in tokens]
    names = [source.scene_name(token) for token in tokens]

    def locate(scene: int, position: int) -> str:
        return source.line_name(tokens[scene], position)

    refuse_long_text(source, tokens)
    lines = _from_text(entries)
    if lines is None:
        lines = flatten(map(_vectors, entries, names), locate)
    for entry, name, count in zip(entries, names, lines.line_counts.tolist(), strict=True):
        if entry.scores is not None and not count == len(entry.scores) == len(entry.labels):
            raise InputError(
                f"{name}: {count} vectors, {len(entry.scores)} scores and "
                f"{len(entry.labels)} labels; the three lists must be equally long"
            )
    return _checked_scenes(lines, locate), lines.widths


def read_lines(vectors: Any, name: str, first: int = 0) -> tuple[Scenes, Ints]:
    """The same for one list of lines, from index `first` of an argument called `name`."""

    def locate(_: int, position: int) -> str:
        return f"{name}: line {first + position}"

    lines = flatten([as_list(vectors, name)], locate)
    scenes = _checked_scenes(lines, locate)
    refuse_short_lines(scenes)
    return scenes, lines.widths


def refuse_short_lines(scenes: Scenes) -> None:
    sizes = scenes.ends - scenes.starts
    scenes.refuse(sizes < 2, lambda line: f"a line needs at least 2 points; it has {sizes[line]}")


def refuse_long_text(source: Source, tokens: Sequence[str]) -> None:
    """Refuse scenes whose JSON holds too many points, without parsing it."""
    for token in tokens:
        texts = _texts(source.entries.get(token, NO_LINES))
        is_long = sum(map(len, texts)) > _MOST_COMMAS
        if is_long and sum(bytes(text).count(b",") for text in texts) > _MOST_COMMAS:
            raise InputError(f"{source.scene_name(token)}: {too_many_points()}")


def _texts(entry: Entry) -> list[Raw]:
    """The undecoded JSON of a whole scene, or of each line. A source never mixes text and lists."""
    if isinstance(entry.vectors, Raw):
        return [entry.vectors]
    return entry.vectors if entry.vectors and isinstance(entry.vectors[0], Raw) else []


def _from_text(entries: Sequence[Entry]) -> FlatLines | None:
    """Decode JSON as numbers in bulk. None if the entries hold no text, or any line is unusual."""
    if not any(map(_texts, entries)):
        return None
    texts = [each if isinstance(each, Raw) else b"[%b]" % b",".join(each) for each, *_ in entries]
    for width, decoder in _DECODERS.items():
        with suppress(msgspec.DecodeError):
            sizes, numbers = zip(
                *(_numbers(decoder.decode(text), width) for text in texts), strict=True
            )
            joined = np.fromiter(chain.from_iterable(sizes), np.int64)
            points = np.zeros((joined.sum(), 3))
            np.concatenate(numbers, out=points[:, :width])
            return FlatLines(
                points, joined, np.where(joined, width, 0), np.array([*map(len, sizes)])
            )
    return None


def _numbers(lines: list[list[Any]], width: int) -> tuple[list[int], Floats]:
    sizes = [*map(len, lines)]
    numbers = chain.from_iterable(chain.from_iterable(lines))
    return sizes, np.fromiter(numbers, np.float64, width * sum(sizes)).reshape(-1, width)


def _vectors(entry: Entry, name: str) -> list[Any]:
    vectors = entry.vectors
    if isinstance(vectors, Raw):
        vectors = as_list(decode_json(vectors, list[Raw], f"{name}, vectors"), name)
    return [decode_json(line, Any, name) if isinstance(line, Raw) else line for line in vectors]


def _checked_scenes(lines: FlatLines, locate: Callable[[int, int], str]) -> Scenes:
    points, sizes, _, line_counts = lines
    offsets = offsets_of(sizes)
    scenes = Scenes(
        count=len(line_counts),
        points=points,
        starts=offsets[:-1],
        ends=offsets[1:],
        scene=np.repeat(np.arange(len(line_counts)), line_counts),
        label=np.zeros(len(sizes), np.int64),
        score=np.ones(len(sizes)),
        position=spans(np.zeros_like(line_counts), line_counts),
        locate=locate,
    )
    if len(points) > limits.MAX_POINTS_PER_SCENE:
        so_far = offsets[1:] - offsets[np.arange(len(sizes)) - scenes.position]
        scenes.refuse(so_far > limits.MAX_POINTS_PER_SCENE, lambda _: too_many_points())
    largest = limits.MAX_COORDINATE
    if not -largest <= points.min(initial=0) <= points.max(initial=0) <= largest:
        point, axis = np.argwhere(~(np.abs(points) <= largest))[0]
        scenes.refuse(
            scenes.ends > point,
            lambda _: f"a coordinate is {points[point, axis]}; it must lie within ±{largest:g} m",
        )
    return scenes

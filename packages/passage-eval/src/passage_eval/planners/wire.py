"""The messages between the harness and a planner's process: JSON lines, and raw arrays."""

import json
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import IO, Any, Self

import msgspec
import numpy as np

from passage_eval.limits import MAX_LINE_BYTES, MAX_LINE_VALUES
from passage_eval.records import BudgetSpec, Floats, GraphSpec, Mask, PlanResult, Scene
from passage_eval.records.request import ORDINARY_METADATA
from passage_eval.records.stored import list_or_text

PROTOCOL = 1

Message = dict[str, Any]

_LARGEST_COUNT = 1e18
_RESULT_FIELDS = tuple(field.name for field in fields(PlanResult))


class ProtocolError(Exception):
    """A planner's process wrote something that is not the message that was due."""


class TaskHeader(msgspec.Struct, frozen=True, kw_only=True):
    """All of the ordinary input but its two arrays."""

    sample_id: str
    rows: int
    cols: int
    start: tuple[int, int]
    goal: tuple[int, int]
    cost_model: str
    cost_weight: float
    graph: GraphSpec
    budget: BudgetSpec
    metadata: dict[str, Any]

    @classmethod
    def of(cls, scene: Scene, budget: BudgetSpec, **more: Any) -> Self:
        rows, cols = scene.elevation.shape
        return cls(
            sample_id=scene.sample_id,
            rows=rows,
            cols=cols,
            start=scene.start,
            goal=scene.goal,
            cost_model=scene.cost_model,
            cost_weight=scene.cost_weight,
            graph=scene.graph,
            budget=budget,
            metadata={k: v for k, v in scene.metadata.items() if k in ORDINARY_METADATA},
            **more,
        )


class RequestHeader(TaskHeader, frozen=True, kw_only=True):
    """`request_seed` is the same for this request however the run is split up or resumed."""

    request_seed: int


def encode_line(message: object) -> bytes:
    return msgspec.json.encode(message, enc_hook=list_or_text) + b"\n"


def request_parts(header: RequestHeader, scene: Scene) -> list[bytes | memoryview]:
    heights = scene.elevation.astype("<f8", copy=False)
    return [encode_line(header), heights.data.cast("B"), scene.obstacles.data.cast("B")]


def read_request(stream: IO[bytes]) -> tuple[RequestHeader, Floats, Mask] | None:
    """The next request, or None when the harness has closed the stream."""
    if not (line := stream.readline()):
        return None
    header = msgspec.json.decode(line, type=RequestHeader)
    shape, cells = (header.rows, header.cols), header.rows * header.cols
    heights = np.frombuffer(stream.read(8 * cells), "<f8").reshape(shape)
    return header, heights, np.frombuffer(stream.read(cells), np.bool_).reshape(shape)


def is_greeting(line: bytes) -> bool:
    return b'"ready"' in line


def is_answer(line: bytes) -> bool:
    return b'"sample_id"' in line and (b'"path"' in line or b'"status"' in line)


def next_message(stream: IO[bytes], wanted: Callable[[bytes], bool]) -> bytes:
    """The next JSON line that is wanted. Whatever else a planner prints goes to standard error."""
    while line := stream.readline(MAX_LINE_BYTES + 1):
        if len(line) > MAX_LINE_BYTES:
            raise ProtocolError(f"wrote a line longer than the limit of {MAX_LINE_BYTES:,} bytes")
        chatter, brace, rest = line.partition(b"{")
        found = bool(brace) and wanted(rest)
        sys.stderr.write((chatter if found else line).decode(errors="replace"))
        if found:
            return brace + rest
    raise EOFError


def decode_message(line: bytes) -> Message:
    if line.count(b",") > MAX_LINE_VALUES:
        raise ProtocolError(f"wrote a line with more than the limit of {MAX_LINE_VALUES:,} values")
    try:
        message: Message = json.loads(line.decode(errors="replace"))
        if b"\\u" in line:  # an escape can spell half a character, which could not be saved
            message = json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError) as error:
        raise ProtocolError(f"wrote a line that is not valid JSON ({error})") from error
    return message


def result_message(result: PlanResult) -> Message:
    return {name: getattr(result, name) for name in _RESULT_FIELDS}


def result_of(message: Message) -> PlanResult:
    """The result that an answer states. Invalid fields raise `ValueError`."""
    stated = {name: message[name] for name in _RESULT_FIELDS if message.get(name) is not None}
    result = PlanResult(stated.pop("path", []), **stated)
    if any(count > _LARGEST_COUNT for count in result.charged_work().values()):
        raise ValueError(f"a counter is above {_LARGEST_COUNT:g}")
    return result

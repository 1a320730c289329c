"""The messages between the harness and a planner's process: JSON lines, and raw arrays."""

import json
import mmap
import os
import sys
from collections.abc import Callable
from dataclasses import fields
from typing import IO, Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from passage_eval.limits import MAX_LINE_BYTES, MAX_LINE_VALUES
from passage_eval.planners.child import pass_on
from passage_eval.records import BudgetSpec, Floats, Mask, PlanResult, Scene
from passage_eval.records.grids import Tensor
from passage_eval.records.request import ORDINARY_METADATA
from passage_eval.records.stored import list_or_text

PROTOCOL = 1

Message = dict[str, Any]

_LARGEST_COUNT = 1e18
_RESULT_FIELDS = tuple(field.name for field in fields(PlanResult))


class ProtocolError(Exception):
    """A planner's process wrote something that is not the message that was due."""


class TaskHeader(msgspec.Struct, frozen=True, kw_only=True):
    """All of the ordinary input but its arrays."""

    sample_id: str
    rows: int
    cols: int
    start: tuple[int, int]
    goal: tuple[int, int]
    cost_model: str
    cost_weight: float
    graph: dict[str, Any]
    budget: BudgetSpec
    metadata: dict[str, Any]
    friction: bool | msgspec.UnsetType = msgspec.UNSET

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
            graph=scene.graph.to_dict(),
            friction=scene.friction is not None or msgspec.UNSET,
            budget=budget,
            metadata={k: v for k, v in scene.metadata.items() if k in ORDINARY_METADATA},
            **more,
        )


class RequestHeader(TaskHeader, frozen=True, kw_only=True):
    """`request_seed` is the same for this request however the run is split up or resumed."""

    request_seed: int


def encode_line(message: object) -> bytes:
    return msgspec.json.encode(message, enc_hook=list_or_text) + b"\n"


class Grids(NamedTuple):
    """A task's arrays. The tensor is sent only through shared memory."""

    elevation: Floats
    obstacles: Mask
    friction: Floats | None
    tensor: Tensor | None


def request_parts(header: RequestHeader, scene: Scene) -> list[bytes | memoryview]:
    rough = [] if scene.friction is None else [scene.friction.astype("<f8", copy=False)]
    grids = [scene.elevation.astype("<f8", copy=False), scene.obstacles, *rough]
    return [encode_line(header), *(grid.data.cast("B") for grid in grids)]


def read_grids(stream: IO[bytes], header: RequestHeader) -> Grids:
    def read(dtype: str) -> NDArray[Any]:
        size = header.rows * header.cols * np.dtype(dtype).itemsize
        return np.frombuffer(stream.read(size), dtype).reshape(header.rows, header.cols)

    return Grids(read("<f8"), read("?"), read("<f8") if header.friction else None, None)


class SharedGrids:
    """Memory that the harness fills and a Python planner's process reads, in place of the pipe.

    It has no name, so nothing is left behind however the two end. Only Linux offers that.
    """

    def __init__(self, descriptor: int, *, writable: bool) -> None:
        self.descriptor, self._writable = descriptor, writable
        self._memory: mmap.mmap | bytes = b""

    @classmethod
    def create(cls) -> Self | None:
        # A limit on the size of files would apply to this memory too.
        if sys.platform != "linux" or not hasattr(os, "memfd_create"):
            return None
        import resource

        if resource.getrlimit(resource.RLIMIT_FSIZE)[0] != resource.RLIM_INFINITY:
            return None
        return cls(os.memfd_create("passage-eval"), writable=True)

    def grids(self, header: RequestHeader) -> Grids:
        shape, cells = (header.rows, header.cols), header.rows * header.cols
        if len(self._memory) < (size := 29 * cells):
            if self._writable:
                os.ftruncate(self.descriptor, size)
            access = mmap.ACCESS_WRITE if self._writable else mmap.ACCESS_READ
            self._memory = mmap.mmap(self.descriptor, size, access=access)
        memory = self._memory
        return Grids(
            np.ndarray(shape, np.float64, memory),
            np.ndarray(shape, np.bool_, memory, 28 * cells),
            np.ndarray(shape, np.float64, memory, 8 * cells) if header.friction else None,
            np.ndarray((*shape, 3), np.float32, memory, 16 * cells),
        )

    def fill(self, header: RequestHeader, scene: Scene) -> None:
        given = scene.elevation, scene.obstacles, scene.friction, scene.input_tensor
        for target, source in zip(self.grids(header), given, strict=True):
            if target is not None:
                target[...] = source

    def __del__(self) -> None:
        os.close(self.descriptor)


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
        pass_on(chatter if found else line)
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

"""The harness's end of a planner: starting it, asking it, and replacing it when it dies."""

import os
import shutil
import sys
import time
from base64 import b64decode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Self

import numpy as np

from evalcore.storage import fingerprint_file
from passage_eval.errors import InputError
from passage_eval.planners import wire
from passage_eval.planners.child import PAUSE_SECONDS, Child, ChildEnded
from passage_eval.records import PlanResult, Scene
from passage_eval.records.spec import SpecFile

GRACE_SECONDS = 1.0
"""How long after its deadline a planner may still answer, as a timeout, and keep its process."""

_ASKS_AFTER_PAUSES = 5  # a planner that stalls the whole machine must still end


@dataclass(frozen=True)
class Launch:
    """All that it takes to start one seed's planner, here or on another machine."""

    source: SpecFile
    seed: int | None
    working_directory: Path = field(default_factory=Path.cwd)

    @property
    def is_python(self) -> bool:
        return self.source.spec.command is None

    def child(self, shared: wire.SharedGrids | None) -> Child:
        spec, folder = self.source.spec, self.source.folder
        if not self.is_python:
            return Child([self._program(), *spec.arguments[1:]], folder)
        # -P: a user's random.py must not stand in for Python's while the worker starts.
        worker = [sys.executable, "-P", "-m", "passage_eval.planners.worker"]
        folders = map(str, filter(None, (folder, self.working_directory, self.source.own_folder)))
        command = [*worker, str(spec.inference), spec.inference_format, *folders]
        return Child(command, None, [shared.descriptor] if shared else [])

    def command_hashes(self) -> dict[str, str]:
        """Digests of the program, and of each argument that names a file."""
        files = [Path(self._program())]
        files += [self.source.folder / word for word in self.source.spec.arguments[1:]]
        return {
            f"{position}:{file.name}": fingerprint_file(file)
            for position, file in enumerate(files)
            if os.path.isfile(file)  # noqa: PTH113 (never raises, and an argument can be any text)
        }

    def refusal(self, cause: str) -> InputError:
        spec = self.source.spec
        planner = spec.inference if self.is_python else spec.arguments[0]
        return InputError(f"{self.source.name}: planner {planner}: {cause}")

    def _program(self) -> str:
        name = self.source.spec.arguments[0]
        has_folder = Path(name).name != name
        program = shutil.which(str(self.source.resolve(name)) if has_folder else name)
        if program is None:
            fix = "" if has_folder else f"; write ./{name} for one beside the spec"
            raise self.refusal(f"there is no such executable program{fix}")
        return str(Path(program).absolute())


@dataclass(frozen=True)
class Outcome:
    """How a request ended, before its route is judged. `result` is None if nothing came back."""

    result: PlanResult | None
    status: str
    reason: str = ""
    total_wall_ms: float | None = None
    candidate_wall_ms: float | None = None
    fresh_process: bool = False


class PlannerProcess:
    """One running planner. Once `alive` is false, start another."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._fresh = True
        self.alive = True
        self.sources: dict[str, str] = {}
        try:
            self._shared = wire.SharedGrids.create() if launch.is_python else None
            self._child = launch.child(self._shared)
        except (OSError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise launch.refusal(f"it cannot be started: {error}") from error

    def greet(self) -> Self:
        """Wait until the planner is built, and note the digests of its code."""
        launch, spec = self._launch, self._launch.source.spec
        start = {
            "protocol": wire.PROTOCOL,
            "seed": launch.seed,
            "kwargs": spec.kwargs_for(launch.seed),
        } | ({"memory": self._shared.descriptor} if self._shared else {})
        talk = partial(_exchange, [wire.encode_line(start)], wire.is_greeting)
        try:
            greeting, _ = self._child.converse(talk, spec.max_wait_s)
        except TimeoutError:
            raise launch.refusal(
                f"it was not ready after {spec.max_wait_s:g} s; raise max_wait_s if it needs longer"
            ) from None
        except (ChildEnded, wire.ProtocolError) as error:
            raise launch.refusal(f"it {error} before it was ready") from error
        if greeting.get("ready") is not True:
            raise launch.refusal(f"it failed to load: {greeting.get('reason', 'no reason given')}")
        self.sources = greeting["sources"] if launch.is_python else launch.command_hashes()
        return self

    def ask(self, header: wire.RequestHeader, scene: Scene) -> Outcome:
        """Run one request. Whatever the planner does, this returns."""
        fresh, self._fresh = self._fresh, False
        for _ in range(_ASKS_AFTER_PAUSES):
            outcome = self._ask_once(header, scene, fresh)
            # The time that was measured may hold a pause of the harness.
            spoilt = (
                self._child.paused_seconds and (outcome.total_wall_ms or 0) > 1000 * PAUSE_SECONDS
            )
            if not (spoilt and self.alive) or outcome.status == "oom":
                break
        if outcome.status == "oom":  # what it leaked would fail every later request
            self.kill()
        return outcome

    def _ask_once(self, header: wire.RequestHeader, scene: Scene, fresh: bool) -> Outcome:
        limit_ms = header.budget.wall_time_ms
        patience = self._launch.source.spec.max_wait_s
        if limit_ms is not None:
            patience = limit_ms / 1000 + GRACE_SECONDS
        if self._shared:
            self._shared.fill(header, scene)
        parts = [wire.encode_line(header)] if self._shared else wire.request_parts(header, scene)
        talk = partial(_exchange, parts, wire.is_answer)
        began = time.perf_counter()
        try:
            answer, round_trip_ms = self._child.converse(talk, patience)
            if answer.get("sample_id") != header.sample_id:
                raise wire.ProtocolError(f"answered for sample {answer.get('sample_id')!r}")
        except (TimeoutError, ChildEnded, wire.ProtocolError) as error:
            elapsed_ms = (time.perf_counter() - began - self._child.paused_seconds) * 1000
            self.kill()
            return Outcome(None, *_loss(error, patience), elapsed_ms, fresh_process=fresh)

        total_ms, candidate_ms = round_trip_ms, None
        if self._launch.is_python:
            total_ms, candidate_ms = answer["total_wall_ms"], answer["candidate_wall_ms"]
            if answer["route"] is not None:  # as bytes, which are far quicker than JSON numbers
                answer["path"] = np.frombuffer(b64decode(answer["route"]), "<f8").reshape(-1, 2)
        try:
            result = wire.result_of(answer)
        except (ValueError, OverflowError) as error:
            reason = f"the answer is malformed: {error}"
            return Outcome(None, "runtime_error", reason, total_ms, candidate_ms, fresh)
        reason = str(answer.get("reason") or "")
        return Outcome(result, result.status, reason, total_ms, candidate_ms, fresh)

    def close(self) -> None:
        self.alive = False
        self._child.close()

    def kill(self) -> None:
        self.alive = False
        self._child.kill()


def _exchange(
    parts: Sequence[bytes | memoryview],
    wanted: Callable[[bytes], bool],
    to_planner: IO[bytes],
    from_planner: IO[bytes],
) -> tuple[wire.Message, float]:
    began = time.perf_counter()
    to_planner.writelines(parts)
    to_planner.flush()
    line = wire.next_message(from_planner, wanted)
    elapsed_ms = (time.perf_counter() - began) * 1000
    return wire.decode_message(line), elapsed_ms


def _loss(error: Exception, patience: float) -> tuple[str, str]:
    """The status and the reason of a request that cost the planner its process."""
    if isinstance(error, TimeoutError):
        return "timeout", f"no answer after {patience:g} s, so the planner was killed"
    if isinstance(error, ChildEnded) and error.looks_out_of_memory:
        return "oom", f"the planner {error}, as the system does to one that exhausts memory"
    return "runtime_error", f"the planner {error}"

"""Planner processes that stay warm from one batch of requests to the next."""

import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from typing import Any

from passage_eval.parallel import DaskExecutor
from passage_eval.planners.process import Launch, PlannerProcess

_IDLE_SECONDS = 60.0

_REMOTE_POOLS: dict[str, "PlannerPool"] = {}


class PlannerPool:
    """One seed's planners in this process. Sent to another process, it becomes a pool there."""

    def __init__(self, launch: Launch, remote_key: str | None = None) -> None:
        self.launch = launch
        self._key = remote_key or uuid.uuid4().hex
        self._remote = remote_key is not None
        self._lock = threading.Lock()
        self._idle: list[PlannerProcess] = []
        self._busy: set[PlannerProcess] = set()
        self._reaper: threading.Timer | None = None
        self._closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _remote_pool, (self.launch, self._key)

    @contextmanager
    def borrow(self) -> Iterator[PlannerProcess]:
        """A ready planner for the caller alone; a new one if none is idle."""
        with self._lock:
            if self._closed:
                raise CancelledError
            fresh = not self._idle
            planner = PlannerProcess(self.launch) if fresh else self._idle.pop()
            self._busy.add(planner)
        try:
            yield planner.greet() if fresh else planner
        except BaseException:
            planner.kill()
            raise
        finally:
            with self._lock:
                self._busy.discard(planner)
                if planner.alive:
                    self._idle.append(planner)
                if self._remote:
                    self._postpone_reaping()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            busy = list(self._busy)
        for planner in busy:
            planner.kill()
        self._close_idle()

    def close_everywhere(self, executor: Executor | None) -> None:
        self.close()
        if isinstance(executor, DaskExecutor):
            with suppress(OSError, RuntimeError):  # a worker that is gone took its planners along
                executor.client.run(_close_remote_pool, self._key, on_error="ignore")

    def _close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for planner in idle:
            planner.close()

    def _postpone_reaping(self) -> None:
        """A run that was killed cannot close its remote pools, so they empty themselves."""
        if self._reaper is not None:
            self._reaper.cancel()
        self._reaper = threading.Timer(_IDLE_SECONDS, self._close_idle)
        self._reaper.daemon = True
        self._reaper.start()


def _remote_pool(launch: Launch, key: str) -> PlannerPool:
    return _REMOTE_POOLS.setdefault(key, PlannerPool(launch, key))


def _close_remote_pool(key: str) -> None:
    # It stays listed, so that a batch still on its way starts no new planner.
    if pool := _REMOTE_POOLS.get(key):
        pool.close()

"""Long jobs: running them on threads, Dask or any executor, and following their progress."""

import os
import time
import warnings
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

from passage_eval.errors import InputError, InputWarning

_Arguments = ParamSpec("_Arguments")
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_CONNECT_SECONDS = 15
_WORKER_CHECK_SECONDS = 10.0


class DaskExecutor(Executor):
    """A Dask client as an executor that knows the size of its cluster."""

    def __init__(self, client: Any) -> None:
        self.client = client
        # Dask would otherwise merge equal calls, and the repeats of a request are equal.
        self._executor = client.get_executor(pure=False)

    def submit(
        self,
        fn: Callable[_Arguments, _Result],
        /,
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> Future[_Result]:
        future: Future[_Result] = self._executor.submit(fn, *args, **kwargs)
        return future

    def threads(self) -> int:
        """How many calls the cluster runs at once; workers may come and go."""
        return max(1, int(sum(self.client.nthreads().values())))


@contextmanager
def open_executor(workers: int = 1, scheduler: str | None = None) -> Iterator[Executor | None]:
    """The executor that `--workers` and `--scheduler` ask for; None means serial."""
    if scheduler is not None:
        if workers != 1:
            raise InputError("give --workers or --scheduler, not both")
        with _joined(scheduler) as client:
            yield DaskExecutor(client)
    elif workers > 1:
        with ThreadPoolExecutor(workers) as threads:
            yield threads
    else:
        yield None


@contextmanager
def _joined(address: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--scheduler needs Dask; install the extra passage-eval[dask]") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: cannot join a Dask scheduler there: {error}") from error
    with client:
        if not client.nthreads():
            warnings.warn(f"{address}: waiting for a worker to join", InputWarning, stacklevel=1)
        try:
            yield client
        except KilledWorker as error:
            raise InputError(f"{address}: every worker that took one batch died") from error
        except CancelledError as error:
            raise InputError(f"{address}: the scheduler dropped the work, or is gone") from error


def is_remote(executor: Executor | None) -> bool:
    """Whether calls leave this process, so that small ones are worth batching."""
    return executor is not None and not isinstance(executor, ThreadPoolExecutor)


def map_ordered(
    executor: Executor | None, function: Callable[[_Item], _Result], items: Iterable[_Item]
) -> Iterator[_Result]:
    """Like `map`, drawing items only a little ahead of the results."""
    if executor is None:
        yield from map(function, items)
        return
    pending: deque[Future[_Result]] = deque()
    window = _window(executor)
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= window:
                window = _window(executor)
                yield _finished(executor, [pending.popleft()]).pop().result()
        while pending:
            yield _finished(executor, [pending.popleft()]).pop().result()
    finally:
        for future in pending:
            future.cancel()


def map_unordered(
    executor: Executor | None, function: Callable[[_Item], _Result], items: Iterable[_Item]
) -> Generator[_Result, None, None]:
    """Like `map_ordered`, but each result comes as soon as it is ready."""
    if executor is None:
        yield from map(function, items)
        return
    pending: set[Future[_Result]] = set()
    window = _window(executor)
    try:
        for item in items:
            pending.add(executor.submit(function, item))
            if len(pending) >= window:
                window = _window(executor)
                yield from _take_finished(executor, pending)
        while pending:
            yield from _take_finished(executor, pending)
    finally:
        for future in pending:
            future.cancel()


def _finished(executor: Executor, pending: Collection[Future[_Result]]) -> set[Future[_Result]]:
    """Wait for at least one. A cluster that has lost all its workers is worth a warning."""
    warned = False
    while not (finished := wait(pending, _WORKER_CHECK_SECONDS, FIRST_COMPLETED).done):
        if isinstance(executor, DaskExecutor) and not warned and not executor.client.nthreads():
            warned = True
            message = f"at {time.strftime('%X')} the cluster had no worker; waiting for one to join"
            warnings.warn(message, InputWarning, stacklevel=1)
    return finished


def _take_finished(executor: Executor, pending: set[Future[_Result]]) -> Iterator[_Result]:
    finished = _finished(executor, pending)
    pending -= finished
    # Failures come last, so that the work which ended beside them is not lost.
    for future in sorted(finished, key=lambda each: each.exception() is not None):
        yield future.result()


def _window(executor: Executor) -> int:
    """Twice the executor's size keeps every worker busy without reading all the data ahead."""
    if isinstance(executor, DaskExecutor):
        return 2 * executor.threads()
    return 2 * int(getattr(executor, "_max_workers", os.cpu_count() or 1))


@dataclass(frozen=True)
class Observer:
    """Callbacks, silent by default: `announce(sentence)` and `progress(stage, done, total)`."""

    announce: Callable[[str], None] = lambda sentence: None
    progress: Callable[[str, int, int | None], None] = lambda stage, done, total: None


SILENT = Observer()

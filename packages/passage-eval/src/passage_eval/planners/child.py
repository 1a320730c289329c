"""A child process that can be talked to with a time limit, and that never outlives its parent."""

import io
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

_Answer = TypeVar("_Answer")
Conversation = Callable[[IO[bytes], IO[bytes]], _Answer]
"""Writes to the child's standard input and reads from its standard output."""

PAUSE_SECONDS = 0.25
"""A wait that overruns by this much shows that the harness was stopped, as by Ctrl-Z."""

_POLL_SECONDS = 0.05
_EXIT_SECONDS = 1.0
_PIPE_BYTES = 1 << 20
_BACKLOG_BYTES = 1 << 24

# Its input closes however the parent ends, even by SIGKILL; it then kills its process group.
_GUARD = ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"]


class ChildEnded(Exception):
    """The child stopped talking. `returncode` is None if it only closed its pipes."""

    def __init__(self, returncode: int | None) -> None:
        self.returncode = returncode
        if returncode is None:
            super().__init__("closed its input or output")
        elif returncode >= 0:
            super().__init__(f"exited with code {returncode}")
        else:
            super().__init__(f"was ended by signal {-returncode} ({signal.strsignal(-returncode)})")

    @property
    def looks_out_of_memory(self) -> bool:
        """The system ends a process that exhausts memory with SIGKILL; shells report it as 137."""
        return self.returncode in (-9, 137)


class _Log:
    """Our standard error, behind a queue: if it is full or stuck, a planner only loses its text."""

    def __init__(self) -> None:
        self._waiting: queue.Queue[bytes] = queue.Queue()
        self._writer: threading.Thread | None = None
        self._lock = threading.Lock()
        self._backlog = 0

    def write(self, text: bytes) -> None:
        with self._lock:
            if not text or self._backlog > _BACKLOG_BYTES:
                return
            self._backlog += len(text)
            self._waiting.put(text)
            if not (self._writer and self._writer.is_alive()):
                self._writer = threading.Thread(target=self._write_all, daemon=True)
                self._writer.start()

    def drain(self) -> None:
        deadline = time.monotonic() + _EXIT_SECONDS
        while self._backlog and time.monotonic() < deadline:
            time.sleep(0.005)

    def _write_all(self) -> None:
        while text := self._waiting.get():
            with suppress(OSError):
                rest = memoryview(text)
                while rest:
                    rest = rest[os.write(2, rest) :]
            with self._lock:
                self._backlog -= len(text)


_LOG = _Log()
pass_on = _LOG.write


class Child:
    """A program and everything that it starts."""

    def __init__(
        self, command: Sequence[str], folder: Path | None, shared: Sequence[int] = ()
    ) -> None:
        self.paused_seconds = 0.0
        self._guard: subprocess.Popen[bytes] | None = None
        self._kill_lock = threading.Lock()
        if sys.platform != "win32":
            self._guard = subprocess.Popen(
                _GUARD, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0
            )
        try:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=shared,
                process_group=self._guard.pid if self._guard else None,
            )
        except BaseException:
            self._kill_group()
            raise
        self._pipes = cast(tuple[IO[bytes], IO[bytes]], (self._process.stdin, self._process.stdout))
        _widen(self._pipes[0])
        self._conversations: queue.SimpleQueue[Conversation[Any] | None] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Pipes have no portable time limit, so a thread waits on them and callers wait on it.
        self._talker = threading.Thread(target=self._talk, daemon=True)
        self._talker.start()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def converse(self, conversation: Conversation[_Answer], seconds: float) -> _Answer:
        """Hold one conversation. After `TimeoutError` or `ChildEnded` only `kill` is of use.

        Time for which the harness was stopped does not count, and is left in `paused_seconds`.
        """
        began = polled = time.monotonic()
        self.paused_seconds = 0.0
        self._conversations.put(conversation)
        while True:
            # Its own children may hold the pipes open after it has gone.
            gone = self._process.poll() is not None
            try:
                answer = self._answers.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                answer = None
            previous, polled = polled, time.monotonic()
            if polled - previous > _POLL_SECONDS + PAUSE_SECONDS:
                self.paused_seconds += polled - previous
            if answer is None:
                if gone:
                    raise ChildEnded(self._process.returncode)
                if polled - began - self.paused_seconds > seconds:
                    raise TimeoutError
                continue
            if isinstance(answer, EOFError | OSError):
                raise ChildEnded(self._wait_for_exit())
            if isinstance(answer, Exception):
                raise answer
            return cast(_Answer, answer)

    def close(self) -> None:
        """Close its input, give it a moment to leave by itself, then kill what remains."""
        self._conversations.put(None)
        try:
            self._wait_for_exit()
        finally:
            self.kill()

    def kill(self) -> None:
        """End it and its descendants now. Any thread may call this, and more than once."""
        with self._kill_lock:
            if sys.platform == "win32" and self._process.poll() is None:
                tree = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
                subprocess.run(tree, capture_output=True, check=False)
            self._kill_group()
            self._process.kill()
            self._process.wait()
        self._conversations.put(None)
        self._talker.join(_EXIT_SECONDS)
        self._listener.join(_EXIT_SECONDS)
        _LOG.drain()

    def _listen(self) -> None:
        with cast(io.BufferedReader, self._process.stderr) as pipe:
            while text := pipe.read1():
                pass_on(text)

    def _kill_group(self) -> None:
        if sys.platform != "win32" and self._guard is not None:
            guard, self._guard = self._guard, None
            with guard, suppress(ProcessLookupError, PermissionError):
                os.killpg(guard.pid, signal.SIGKILL)

    def _wait_for_exit(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)
        return self._process.returncode

    def _talk(self) -> None:
        while (conversation := self._conversations.get()) is not None:
            try:
                self._answers.put(conversation(*self._pipes))
            except Exception as error:
                self._answers.put(error)
        for pipe in self._pipes:
            with suppress(OSError):
                pipe.close()


def _widen(pipe: IO[bytes]) -> None:
    """Let a 256 × 256 task cross in one write."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

"""A function on many files, in a process for each core. One that dies loses only its own file.

The pools of the standard library fail as a whole when a worker dies, and can't end one that works.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Lock
from typing import Any, TypeVar

from ..._execute.launch import count_cores

T = TypeVar("T")

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_SECONDS_TO_END = 2


class _Worker:
    """Its process starts when it is needed. Ctrl-C reaches only the parent, which then ends it."""

    def __init__(self) -> None:
        self.process: Any = None
        self.lock, self.is_closed = Lock(), False

    def ask(self, function: Callable[[str], T], path: str, on_death: Callable[[str, str], T]) -> T:
        with self.lock:
            if self.is_closed:
                return on_death(path, "interrupted")
            if self.process is None or self.process.poll() is not None:
                self.process = subprocess.Popen(
                    [sys.executable, "-c", _START, *map(str, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,
                )
        try:
            pickle.dump((function, path), self.process.stdin)
            self.process.stdin.flush()
            answer: T = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = self.reap()
            return on_death(path, (status < 0 and signal.strsignal(-status)) or f"status {status}")
        return answer

    def interrupt(self) -> None:
        with self.lock:
            self.is_closed = True
            if self.process is not None:
                self.process.terminate()

    def wait(self) -> None:
        if self.process is not None:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(_SECONDS_TO_END)
            self.process.kill()

    def reap(self) -> int:
        self.wait()
        with suppress(OSError), self.process:
            pass
        return int(self.process.wait())


@contextmanager
def in_processes(
    function: Callable[[str], T], paths: list[str], on_death: Callable[[str, str], T]
) -> Iterator[Iterator[T]]:
    """Gives the results in the order of the paths. `on_death` gets a path and a cause."""
    workers = [_Worker() for _ in range(min(count_cores(), len(paths)))]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def work(path: str) -> T:
        worker = idle.get()
        try:
            return worker.ask(function, path, on_death)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(len(workers))
    try:
        yield pool.map(work, paths)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.interrupt()
        for worker in workers:
            worker.wait()
        pool.shutdown()
        for worker in workers:
            if worker.process is not None:
                worker.reap()


def serve() -> None:
    """A worker's whole life. Leaving by an exception ends its compiler, and removes its files."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # nothing else may get among the answers
    with suppress(EOFError, BrokenPipeError), answers:
        while True:
            function, path = pickle.load(sys.stdin.buffer)
            pickle.dump(function(path), answers)
            answers.flush()

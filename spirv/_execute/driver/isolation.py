"""Calls a function in another process, so that a driver that crashes takes only that one along.

No check can rule that out: Vulkan lets a driver do anything with a wild index or an invalid module.
"""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from ..._spirv import Error
from ..._support.warning import warn_caller

T = TypeVar("T")

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class _Worker:
    """A process that answers one request after another."""

    def __init__(self) -> None:
        self.output = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.process: Any = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.output,
        )

    def ask(self, request: object) -> Any:
        """Raises Error only if the process ends without an answer."""
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.process.kill()
            status = self.process.wait()
            cause = signal.strsignal(-status) if status < 0 else f"status {status:#x}"
            raise Error(
                f"the Vulkan driver crashed ({cause}). The built-in engine can find a fault of "
                "the shader, such as an index out of bounds, and spirv.validate an invalid module"
            ) from None
        finally:
            self._pass_output_on()

    def _pass_output_on(self) -> None:
        """What the driver and its layers have printed."""
        self.output.seek(0)
        if printed := self.output.read():
            print(printed.decode(errors="replace"), end="", file=sys.stderr)
        self.output.seek(0)
        self.output.truncate()

    def close(self) -> None:
        self.process.kill()
        with suppress(OSError), self.output, self.process:
            pass


# A process takes longer to start than most shaders take to run, so it is kept for the next call.
_idle: list[_Worker] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()


def isolated(function: Callable[..., T], *arguments: object) -> T:
    """Gives the function's result, and passes on its warnings and its exception."""
    request = dict(os.environ), function, arguments
    try:
        answer = _ask(_idle.pop(), request)
    except (IndexError, Error):  # none is idle, or an earlier shader may have damaged it
        answer = None
    result: T
    result, error, warned = answer or _ask(_Worker(), request)
    for warning in warned:
        warn_caller(warning)
    if error is not None:
        raise error
    return result


def _ask(worker: _Worker, request: object) -> Any:
    try:
        answer = worker.ask(request)
    except BaseException:
        worker.close()
        raise
    _idle.append(worker)
    return answer


def serve() -> None:
    """A worker's whole life. It ends when its caller does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a driver prints must not get among the answers
    with suppress(EOFError):
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), answers)
            answers.flush()


def _answer(
    environment: dict[str, str], function: Callable[..., object], arguments: tuple[object, ...]
) -> tuple[object, Exception | None, list[Warning | str]]:
    # The loader finds drivers and layers by the caller's variables, which may have changed.
    os.environ.clear()
    os.environ.update(environment)
    result, failure = None, None
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            result = function(*arguments)
        except Exception as error:
            failure = error
    return result, failure, [warning.message for warning in warned or ()]

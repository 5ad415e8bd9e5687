"""spirv reduce: a program as the predicate."""

from __future__ import annotations

import os
import subprocess
import tempfile
import warnings
from argparse import Namespace
from pathlib import Path

from ..._edit.reducer import reduce
from ..._module.module import Module
from ..._spirv import Error
from ..._support import files
from ..._support.escaping import printable
from ..._tools.runner import safe_lines
from ..streams import module_from, protect_inputs, write_text

_MOST_QUOTED = 2000


class _Test:
    """It keeps each module that passes, so that the output is whole however the search ends."""

    def __init__(self, program: list[str], folder: str, output: str) -> None:
        self.program, self.folder, self.output = program, Path(folder), output
        self.tries = 0
        self.best: Module | None = None
        self.failure: OSError | None = None

    def __call__(self, candidate: Module) -> bool:
        try:
            return self._try(candidate)
        except OSError as error:  # `reduce` would make only a warning of it
            self.failure = error
            raise

    def _try(self, candidate: Module) -> bool:
        path, log = self.folder / "candidate.spv", self.folder / "log"
        path.write_bytes(bytes(candidate))
        self.tries += 1
        with log.open("wb") as printed:
            command = [*self.program, str(path)]
            status = subprocess.call(
                command, stdin=subprocess.DEVNULL, stdout=printed, stderr=printed
            )
        if status == 0:
            files.write_atomically(self.output, bytes(candidate))
            self.best = candidate
        elif self.best is None:
            with log.open("rb") as quoted:
                said = safe_lines(quoted.read(_MOST_QUOTED).decode(errors="backslashreplace"))
            cause = f"the input itself isn't interesting: the command gives the status {status}"
            raise Error(f"{cause} for it, and must give 0\n{said}".strip())
        return status == 0


def reduce_file(arguments: Namespace) -> int:
    output = arguments.output
    if output == "-" or (os.path.exists(output) and not os.path.isfile(output)):
        raise Error(printable(f"-o takes a file that can be written many times, not {output}"))
    protect_inputs(output, [arguments.file])
    with module_from(arguments) as module, tempfile.TemporaryDirectory() as folder:
        test = _Test(arguments.program, folder, output)
        with warnings.catch_warnings(record=True, action="always") as warned:
            reduce(module, test)
    if test.failure:
        raise test.failure
    is_interrupted = any("interrupted" in str(warning.message) for warning in warned or ())
    summary = (
        f"{len(module):,} instructions became {len(test.best or module):,}, in {test.tries:,} tries"
    )
    write_text("-", f"{printable(output)}: {summary}{', until Ctrl-C' * is_interrupted}\n")
    return 130 if is_interrupted else 0

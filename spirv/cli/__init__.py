"""The `spirv` command."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from .._spirv import Error
from .._support.escaping import printable
from .parser import build_parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        status: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (Error, OSError, MemoryError) as error:
        print(f"spirv {arguments.command}: {_message(error)}", file=sys.stderr)
        return 2 if arguments.command == "diff" else 1
    return status or 0


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return printable(f"{error.filename}: {error.strerror}")
    return "\n".join(map(printable, str(error).split("\n"))) or "out of memory"

"""The `spirv` command."""

from __future__ import annotations

from collections.abc import Sequence

from .._spirv import Error
from .parser import build_parser
from .streams import complain, explain


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    try:
        status: int | None = arguments.run(arguments)
    except KeyboardInterrupt:
        return 130
    except (Error, OSError, MemoryError) as error:
        complain(f"spirv {arguments.command}: {explain(error)}")
        return 2 if arguments.command == "diff" else 1
    return status or 0
